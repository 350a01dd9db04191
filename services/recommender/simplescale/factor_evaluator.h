#pragma once

#include "libs/promql/client.h"
#include "libs/runtime/controller.h"
#include "snug/v1/factors.pb.h"

namespace snug::recommender {

// Keeps the status of RecommendationScaleFactors.
class FactorEvaluator {
 public:
  FactorEvaluator(runtime::Service& service, runtime::Controller& controller,
                  promql::Client& prometheus);

 private:
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);

  const runtime::Options& options_;
  runtime::Controller& controller_;
  promql::Client& prometheus_;
  runtime::WorkQueue& queue_;
  const bus::Mirror<v1::ScaleFactor> factors_;
  Counters& queries_;
};

}  // namespace snug::recommender
