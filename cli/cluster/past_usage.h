#pragma once

#include "cli/cluster/read_snapshot.h"
#include "libs/promql/client.h"

namespace snug::cli {

// Does for the chosen workloads what the recommender would do with Prometheus, and puts the result
// in place of their histories.
class PastUsage {
 public:
  void AddTo(runtime::Flags& flags);
  // Does nothing without --prometheus-url.
  absl::Status Learn(Session& session, Choice& choice) const;

 private:
  promql::Client::Options prometheus_;
  double queries_per_second_ = 20;
};

}  // namespace snug::cli
