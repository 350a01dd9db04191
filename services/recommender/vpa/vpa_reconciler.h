#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/cluster_state/policy_view.h"
#include "libs/runtime/environment.h"
#include "services/recommender/history/backfill.h"
#include "services/recommender/history/group_histories.h"
#include "services/recommender/history/history_store.h"
#include "services/recommender/katalyst/katalyst_sync.h"
#include "snug/v1/settings.pb.h"

namespace snug::recommender {

// Feeds the histories with usage and kills, and keeps the status of the policies that it serves.
// Its unit of work is a namespace, as that is how usage arrives.
class VpaReconciler {
 public:
  struct Options {
    std::string name = "default";
    forecast::Settings settings;
    // If set, new histories are filled from it.
    promql::Client* prometheus = nullptr;
    double queries_per_second = 20;
  };

  VpaReconciler(const runtime::Environment& environment, Options options);

  // The driver delivers these, as they do not come from the source.
  void OnUsage(const v1::UsageBatch& batch);
  // Tolerates repeats.
  void OnKill(const v1::OomKill& kill);

  // For a simulation, in place of the queue's passes over whole namespaces. The first syncs the
  // workloads with a kill, and the second those whose samples could change their advice.
  void SyncKilled();
  void SyncSampled(const std::string& ns);

  // Fills new histories from Prometheus until `stop`. It returns at once if there is none.
  void FetchPastUsage(const std::stop_token& stop);
  // Why Prometheus gives no past usage; empty if it does, or is not needed.
  std::string ProblemOfPrometheus() const { return backfill_ ? backfill_->ProblemOfServer() : ""; }
  // Frees the histories of the partitions, and saves them all, as SaveAll does.
  void HandOver(bus::Partitions partitions, kube::Writer& writer, absl::Duration patience,
                const std::stop_token& stop = {});

 private:
  void OnChange(const std::string& ns, absl::Duration delay);
  forecast::AdviceList AdviseKatalyst(const v1::SizingPolicy& policy);

  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  absl::Status Sync(const WorkloadKey& workload, HistoryStore::Checkpoints& checkpoints,
                    const std::stop_token& stop);
  void SyncOnce(const WorkloadKey& workload);
  absl::Status WriteStatus(const v1::SizingPolicy& policy, Findings findings, const PodList& pods,
                           const std::stop_token& stop);
  // Saves and frees a history that no policy asks for any more.
  void Retire(History& history, const std::stop_token& stop);
  std::optional<WorkloadKey> TakeKilled(const std::string& ns);

  // Without the entries that have expired. Null if there is none.
  std::shared_ptr<const v1::SizingRecord> RecordOf(const WorkloadKey& workload) const;
  bool Serves(const v1::SizingPolicy& policy) const;
  // The one that governs comes first.
  PolicyList ServedFor(const WorkloadKey& workload) const;
  // Also reports the policies that cannot be read.
  std::set<WorkloadKey> ServedWorkloadsIn(const std::string& ns, const std::stop_token& stop);
  // Of each workload of the pod that has a served policy, ready to learn.
  Histories::List HistoriesOf(const v1::Pod& pod);

  const runtime::Environment& environment_;
  const Options options_;
  // For how long the entries of a record count.
  const v1::Settings record_settings_;
  runtime::WorkQueue& queue_;
  const cluster_state::PolicyView view_;
  const cluster_state::Objects<v1::Pod> pods_;
  const cluster_state::Objects<v1::SizingRecord> records_;
  const cluster_state::Objects<v1::Namespace> namespaces_;
  KatalystSync katalyst_;
  prometheus::Counter& samples_;
  prometheus::Gauge& workloads_;
  Histories histories_;
  HistoryStore store_;
  GroupHistories groups_{environment_, options_.settings, view_, store_};
  std::optional<Backfill> backfill_;

  Mutex mutex_;
  // Workloads with a kill that their advice and their saved history have yet to show.
  std::set<WorkloadKey> killed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::recommender
