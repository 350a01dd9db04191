#include "services/quota/quota_reconciler.h"

#include "libs/apis/elastic_quota.h"
#include "libs/base/status.h"

namespace snug::quota {
namespace {

// A rollout's many changes become few writes.
constexpr absl::Duration kGatherTime = absl::Milliseconds(100);

}  // namespace

QuotaReconciler::QuotaReconciler(const runtime::Environment& environment)
    : environment_(environment),
      queue_(environment_.queues.Add("quotas", std::bind_front(&QuotaReconciler::Reconcile, this))),
      pods_(environment_.source.Add<v1::Pod>(apis::kPod.Id(),
                                             std::bind_front(&QuotaReconciler::OnPod, this))),
      gauges_(environment.registry) {
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    quotas_.emplace_back(
        kind, environment_.source.Add<v1::ElasticQuota>(kind.Id(), [this](const ObjectKey& key) {
          queue_.Add({.ns = key.ns}, kGatherTime);
        }));
  }
}

void QuotaReconciler::OnPod(const ObjectKey& key) {
  const MutexLock lock(mutex_);
  if (counted_.contains(key.ns) && usage_.Update(key, pods_.Find(key).get()))
    queue_.Add({.ns = key.ns}, kGatherTime);
}

ResourceList QuotaReconciler::UsedFor(const v1::ElasticQuota& quota) {
  const std::string& ns = quota.meta().namespace_();
  const MutexLock lock(mutex_);
  if (counted_.insert(ns).second) {
    for (const ObjectKey& key : pods_.Keys(ns)) usage_.Update(key, pods_.Find(key).get());
  }
  return usage_.UsedFor(quota);
}

absl::StatusOr<runtime::Requeue> QuotaReconciler::Reconcile(const ObjectKey& key,
                                                            const std::stop_token& stop) {
  if (!environment_.source.InSync()) return runtime::kSoon;
  absl::Status status;
  QuotaGauges::Values values;
  bool has_quota = false;
  for (const auto& [kind, mirror] : quotas_) {
    const auto quotas = mirror.List(key.ns);
    has_quota = has_quota || !quotas.empty();
    for (const auto& quota : quotas) {
      if (environment_.writer.RecordIfMalformed(kind, quota->meta(), stop)) continue;
      const ResourceList used = UsedFor(*quota);
      QuotaGauges::Measure(*quota, used, values);
      status.Update(Sync(kind, *quota, used, stop));
      Warn(kind, *quota, quotas.size(), stop);
    }
  }
  const MutexLock lock(mutex_);
  if (!has_quota && counted_.erase(key.ns) > 0) usage_.Forget(key.ns);
  gauges_.Show(key.ns, std::move(values));
  SNUG_RETURN_IF_ERROR(status);
  return runtime::kNever;
}

void QuotaReconciler::Warn(const apis::Kind& kind, const v1::ElasticQuota& quota,
                           size_t quotas_in_namespace, const std::stop_token& stop) {
  const auto warn = [&](const char* reason, const char* message) {
    environment_.writer.Record(
        kind, quota.meta(),
        {.warning = true, .reason = reason, .message = message, .quiet_for = kube::kEventLifetime},
        stop);
  };
  if (quotas_in_namespace > 1)
    warn("SeveralQuotas", "The namespace has more than one ElasticQuota; each counts all its pods");
  if (!quota.max().empty() && (!quota.max().contains("cpu") || !quota.max().contains("memory"))) {
    warn("IncompleteMax",
         "spec.max leaves out cpu or memory, which the CapacityScheduling plugin reads as a limit "
         "of 0");
  }
}

absl::Status QuotaReconciler::Sync(const apis::Kind& kind, const v1::ElasticQuota& quota,
                                   const ResourceList& used, const std::stop_token& stop) {
  if (used == FromProto(quota.used())) return absl::OkStatus();

  const v1::ObjectMeta& meta = quota.meta();
  kube::Writer& writer = environment_.writer;
  SNUG_RETURN_IF_ERROR(writer.ApplyToStatus(
      kind, meta, {.body = apis::UsedPatch(quota, used), .why = "usage changed"}, stop));
  writer.Record(kind, meta,
                {.reason = "Synced",
                 .message = absl::StrCat("Elastic Quota ", meta.namespace_(), "/", meta.name(),
                                         " synced successfully"),
                 .quiet_for = absl::Minutes(1)},
                stop);
  return absl::OkStatus();
}

}  // namespace snug::quota
