#pragma once

#include "libs/promql/client.h"
#include "libs/promql/namespace_access.h"
#include "libs/runtime/environment.h"
#include "snug/v1/factors.pb.h"

namespace snug::recommender {

// Keeps the status of RecommendationScaleFactors.
class FactorEvaluator {
 public:
  FactorEvaluator(const runtime::Environment& environment, promql::Client& prometheus,
                  promql::NamespaceAccess access);

 private:
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);

  const runtime::Environment& environment_;
  promql::Client& prometheus_;
  const promql::NamespaceAccess access_;
  runtime::WorkQueue& queue_;
  const cluster_state::Objects<v1::ScaleFactor> factors_;
  Counters& queries_;
};

}  // namespace snug::recommender
