#include "tools/sandbox/snapshot.h"

#include <algorithm>
#include <set>

#include <absl/time/clock.h>

#include "libs/apis/elastic_quota.h"
#include "libs/apis/katalyst.h"
#include "libs/apis/kinds.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_metrics.h"
#include "libs/apis/vpa.h"
#include "libs/base/status.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/custom_reader.h"

namespace snug::sandbox {
namespace {

// Passes each object that `adapt` can read to `keep`, as a message and as it came.
template <typename Adapt, typename Keep>
absl::Status ForEach(kube::Client& client, const apis::Kind& kind, const std::stop_token& stop,
                     const Adapt& adapt, const Keep& keep) {
  const absl::StatusOr<JsonDocument> list = client.Fetch({.path = kind.Path(), .stop = stop});
  if (!list.ok()) return absl::IsNotFound(list.status()) ? absl::OkStatus() : list.status();
  for (const Json item : (*list)["items"].Items()) {
    if (auto message = adapt(item); message.ok()) keep(*std::move(message), item);
  }
  return absl::OkStatus();
}

template <typename Message>
auto AppendTo(std::vector<std::shared_ptr<const Message>>& list) {
  return [&list](Message message, Json) {
    list.push_back(std::make_shared<Message>(std::move(message)));
  };
}

template <typename Message>
std::vector<std::shared_ptr<const Message>> In(const std::string& ns,
                                               std::vector<std::shared_ptr<const Message>> list) {
  std::erase_if(list, [&](const auto& message) { return message->meta().namespace_() != ns; });
  return list;
}

// Each is appended to the workloads, and so has its own owner read in turn.
void ReadCustomOwners(kube::Client& client, const std::stop_token& stop, Snapshot& snapshot) {
  const auto fetch = [&](const std::string& path) {
    return client.Fetch({.path = path, .stop = stop});
  };
  const workloads::CustomApi api{
      .resources = [&](const apis::Kind& kind) { return fetch(kind.GroupPath()); },
      .metadata = fetch,
      .scale = fetch};
  std::set<ObjectKey> seen;
  const auto read_owner = [&](const v1::ObjectMeta& owned) {
    const auto owner = workloads::CustomControllerOf(owned);
    if (!owner || !seen.insert(owner->Key()).second) return;
    if (auto read = workloads::ReadCustom(*owner, api); read.ok())
      snapshot.workloads.push_back(std::make_shared<v1::Workload>(*std::move(read)));
  };
  for (const v1::Pod& pod : snapshot.pods) read_owner(pod.meta());
  for (size_t next = 0; next < snapshot.workloads.size();)
    read_owner(snapshot.workloads[next++]->meta());
}

}  // namespace

absl::StatusOr<Snapshot> Snapshot::Read(kube::Client& client, const std::stop_token& stop) {
  Snapshot snapshot;
  absl::Status status;
  for (const workloads::WorkloadKind& kind : workloads::kKinds) {
    status.Update(ForEach(
        client, kind, stop, [&](Json item) { return workloads::FromJson(kind, item); },
        [&](v1::Workload workload, Json item) {
          const bool daemons = Is(workloads::RefOf(workload), workloads::kDaemonSet);
          const bool unseen = daemons && !item["status"]["observedGeneration"];
          const int64_t wanted = daemons ? item["status"]["desiredNumberScheduled"].Int()
                                         : item["spec"]["replicas"].Int();
          const int64_t created =
              item["status"][daemons ? "currentNumberScheduled" : "replicas"].Int();
          if (!workload.meta().has_controller())
            snapshot.missing_pods += unseen ? 1 : std::max<int64_t>(wanted - created, 0);
          AppendTo(snapshot.workloads)(std::move(workload), item);
        }));
  }
  status.Update(ForEach(client, apis::kPod, stop, apis::PodFromJson, [&](v1::Pod pod, Json) {
    if (pod.meta().deleting() || pod.phase() == v1::POD_PHASE_FINISHED) return;
    if (pod.phase() == v1::POD_PHASE_RUNNING) {
      snapshot.pods.push_back(std::move(pod));
    } else {
      ++snapshot.missing_pods;
    }
  }));
  status.Update(ForEach(client, apis::kVerticalPodAutoscaler, stop, apis::PolicyFromVpa,
                        AppendTo(snapshot.policies)));
  status.Update(ForEach(client, apis::kKatalystVpa, stop, apis::PolicyFromKatalystVpa,
                        AppendTo(snapshot.policies)));
  status.Update(ForEach(client, apis::kLimitRange, stop, apis::LimitRangeFromJson,
                        AppendTo(snapshot.limit_ranges)));
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    status.Update(ForEach(
        client, kind, stop, apis::ElasticQuotaFromJson,
        [&](v1::ElasticQuota quota, Json) { snapshot.quotas.push_back(std::move(quota)); }));
  }
  status.Update(ForEach(
      client, apis::kPodMetrics, stop,
      [](Json item) { return apis::UsageFromPodMetrics(item, absl::Now()); },
      [&](const v1::PodUsage& used, Json item) {
        snapshot.usage[{item["metadata"]["namespace"].String(), used.name()}] = used;
      }));
  SNUG_RETURN_IF_ERROR(status);
  ReadCustomOwners(client, stop, snapshot);
  return snapshot;
}

planner::PlanInputs Snapshot::InputsFor(const v1::Pod& pod) const {
  const std::string& ns = pod.meta().namespace_();
  return {.policy = workloads::GoverningPolicy(pod.meta(), In(ns, policies), WorkloadsIn(ns)),
          .limit_ranges = In(ns, limit_ranges)};
}

v1::ObjectRef Snapshot::WorkloadOf(const v1::Pod& pod) const {
  return workloads::WorkloadOf(pod.meta(), WorkloadsIn(pod.meta().namespace_()))
      .value_or(workloads::Ref(apis::kPod, pod.meta().name()));
}

workloads::WorkloadLookup Snapshot::WorkloadsIn(const std::string& ns) const {
  return [local = In(ns, workloads)](const v1::ObjectRef& ref) {
    const auto found = std::ranges::find_if(local, [&](const auto& workload) {
      return workloads::IsSame(workloads::RefOf(*workload), ref);
    });
    return found == local.end() ? nullptr : *found;
  };
}

}  // namespace snug::sandbox
