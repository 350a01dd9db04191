#pragma once

#include "libs/controls/budget_store.h"
#include "libs/kube/object_store.h"
#include "libs/kube/reader.h"
#include "libs/kube/writer.h"
#include "simulation/world.h"

namespace snug::simulation {

// What Snug's services take for the API server. Writes to pods go to the world. Their own objects,
// and the status of VPAs, are kept as JSON, and so outlast the services.
class ApiServer final : public kube::Reader, public kube::Writer, public runtime::BudgetStore {
 public:
  ApiServer(World& world, const Clock& clock) : Writer(clock), world_(world), store_(clock) {}

  kube::ObjectStore& store() { return store_; }
  // How many have changed something.
  int64_t writes() const { return store_.version() + pod_writes_; }
  const rollout::ClusterBudgetState& budget() const { return budget_; }

  absl::StatusOr<JsonDocument> FetchIfExists(const std::string& path,
                                             const std::stop_token& stop) override;

  absl::Status Apply(const apis::Kind& kind, const v1::ObjectMeta& object, const kube::Patch& patch,
                     const std::stop_token& stop) override;
  absl::Status ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                             kube::Patch patch, const std::stop_token& stop) override;
  absl::Status Create(const apis::Kind& kind, const ObjectKey& key, const kube::Patch& patch,
                      const std::stop_token& stop) override;
  absl::Status Delete(const apis::Kind& kind, const v1::ObjectMeta& object, const std::string& why,
                      const std::stop_token& stop) override;
  bool dry_run() const override { return false; }

  rollout::ClusterBudgetState BudgetState() const override { return budget_; }
  absl::Status Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                      const std::stop_token& stop) override;

 protected:
  absl::Status CreateEvent(const apis::Kind& kind, const v1::ObjectMeta& object,
                           const kube::Event& event, const std::stop_token& stop) override;

 private:
  // Fails unless the pod exists, with the UID and version that `metadata` may name.
  absl::StatusOr<Pod*> Find(const ObjectKey& key, Json metadata) const;
  absl::Status PatchPod(const ObjectKey& key, const kube::Patch& patch);

  World& world_;
  kube::ObjectStore store_;
  int64_t pod_writes_ = 0;
  rollout::ClusterBudgetState budget_;
};

}  // namespace snug::simulation
