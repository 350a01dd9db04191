#include "services/quota/accountant.h"

#include "libs/apis/elastic_quota.h"
#include "libs/base/status.h"

namespace snug::quota {
namespace {

// A rollout's many changes become few writes.
constexpr absl::Duration kGatherTime = absl::Milliseconds(100);

}  // namespace

Accountant::Accountant(runtime::Service& service)
    : controller_(service),
      pods_(controller_.mirrors().Add<v1::Pod>(apis::kPod.Id(),
                                               std::bind_front(&Accountant::OnPod, this))) {
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    quotas_.emplace_back(
        kind, controller_.mirrors().Add<v1::ElasticQuota>(kind.Id(), [this](const ObjectKey& key) {
          controller_.queue().Add({.ns = key.ns}, kGatherTime);
        }));
  }
}

absl::Status Accountant::Serve() {
  return controller_.Serve(std::bind_front(&Accountant::Reconcile, this));
}

void Accountant::OnPod(const ObjectKey& key) {
  const std::scoped_lock lock(mutex_);
  if (ledger_.Update(key, pods_.Find(key).get()))
    controller_.queue().Add({.ns = key.ns}, kGatherTime);
}

absl::StatusOr<runtime::Requeue> Accountant::Reconcile(const ObjectKey& key,
                                                       const std::stop_token& stop) {
  if (!controller_.mirrors().InSync().ok()) return runtime::kSoon;
  absl::Status status;
  for (const auto& [kind, mirror] : quotas_) {
    const auto quotas = mirror.List(key.ns);
    for (const auto& quota : quotas) {
      status.Update(Sync(kind, *quota, stop));
      if (quotas.size() == 1) continue;
      controller_.writer().Record(
          kind, quota->meta(),
          {.warning = true,
           .reason = "SeveralQuotas",
           .message = "The namespace has more than one ElasticQuota; each counts all its pods",
           .quiet_for = absl::Hours(1)},
          stop);
    }
  }
  SNUG_RETURN_IF_ERROR(status);
  return runtime::kNever;
}

absl::Status Accountant::Sync(const apis::Kind& kind, const v1::ElasticQuota& quota,
                              const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const ResourceList used = ledger_.UsedFor(quota);
  lock.unlock();
  if (used == FromProto(quota.used())) return absl::OkStatus();

  const v1::ObjectMeta& meta = quota.meta();
  kube::Writer& writer = controller_.writer();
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
