#pragma once

#include <map>
#include <string>

#include "libs/base/mutex.h"
#include "libs/factors/scaler_pass.h"
#include "libs/kube/discovery.h"
#include "services/scaler/context.h"

namespace snug::scaler {

// Carries out SimpleAutoScalers. Their targets and factors can be of any kind, so each pass reads
// them from the API server.
class FieldScaler {
 public:
  FieldScaler(const Context& context, kube::Client& client, kube::Discovery& discovery,
              factors::Permissions permissions, absl::Duration interval);

 private:
  // Owns the plural that discovery gave.
  struct FoundKind {
    std::string api_version;
    std::string name;
    std::string plural;

    apis::Kind Get() const { return {.api_version = api_version, .name = name, .plural = plural}; }
  };

  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  absl::StatusOr<FoundKind> Resolve(const std::string& api_version, const std::string& kind,
                                    const std::stop_token& stop);
  absl::StatusOr<JsonDocument> ReadTargets(const v1::FieldScaler& scaler,
                                           const std::stop_token& stop);
  absl::StatusOr<JsonDocument> ReadSource(const v1::FieldScaler& scaler,
                                          const v1::FactorSource& source,
                                          const std::stop_token& stop);
  absl::Status Write(const v1::FieldScaler& scaler, const factors::TargetEdits& edits,
                     const std::stop_token& stop);
  absl::Status WriteWhatIsAccepted(const v1::FieldScaler& scaler, const factors::TargetEdits& edits,
                                   const std::stop_token& stop);
  // Returns the one that was kept before.
  std::string SwapFailure(const ObjectKey& key, const std::string& failure);

  const Context& context_;
  kube::Client& client_;
  kube::Discovery& discovery_;
  const factors::Permissions permissions_;
  const absl::Duration interval_;
  runtime::WorkQueue& queue_;
  const cluster_state::Objects<v1::FieldScaler> scalers_;

  Mutex mutex_;
  // A target is written after the status, so its failure shows in the next pass's.
  std::map<ObjectKey, std::string> write_failures_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
