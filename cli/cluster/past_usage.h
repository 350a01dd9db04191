#pragma once

#include "cli/cluster/read_snapshot.h"
#include "libs/forecast/sample.h"
#include "libs/promql/client.h"

namespace snug::cli {

// Reads the past of the chosen workloads from Prometheus.
class PastUsage {
 public:
  void AddTo(
      runtime::Flags& flags,
      const std::string& help = "Advise from eight days of history there, which needs no Snug");
  bool IsGiven() const { return !prometheus_.url.empty(); }

  // Does what the recommender would do with Prometheus, and puts the result in place of their
  // histories. Does nothing without --prometheus-url.
  absl::Status Learn(Session& session, Choice& choice) const;
  // The CPU of all pods together and the memory of the busiest, as NAMESPACE/KIND/NAME/CONTAINER.
  absl::StatusOr<forecast::Recording> ReadDemand(Session& session, const Choice& choice,
                                                 absl::Duration span) const;

 private:
  absl::Duration Pause() const { return absl::Seconds(1) / queries_per_second_; }

  promql::Client::Options prometheus_;
  double queries_per_second_ = 20;
};

}  // namespace snug::cli
