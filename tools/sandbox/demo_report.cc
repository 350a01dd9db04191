#include "tools/sandbox/demo_report.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "cli/output/terminal.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/size.h"

namespace snug::sandbox {
namespace {

// "250m/192Mi". Memory is rounded up to a whole Mi from 1Mi on.
std::string Show(const QuantityMap& amounts) {
  constexpr int64_t kMebibyte = 1 << 20;
  const std::optional<Quantity> cpu = Find(amounts, "cpu");
  std::optional<Quantity> memory = Find(amounts, "memory");
  if (memory && memory->Units() > kMebibyte) {
    memory = FromAmount(Resource::kMemory, (((memory->Units() - 1) / kMebibyte) + 1) * kMebibyte);
  }
  if (!cpu && !memory) return "-";
  return absl::StrCat(cpu ? cpu->ToString() : "-", "/", memory ? memory->ToString() : "-");
}

std::string NameOf(const Snapshot& snapshot, const v1::Pod& pod) {
  const v1::ObjectRef workload = snapshot.WorkloadOf(pod);
  return absl::StrCat(pod.meta().namespace_(), "/",
                      Is(workload, workloads::kDeployment)
                          ? ""
                          : absl::AsciiStrToLower(workloads::QualifiedKind(workload)) + "/",
                      workload.name());
}

std::string Used(const Snapshot& snapshot, const v1::Pod& pod, const std::string& container) {
  const v1::ContainerUsage* used = snapshot.cluster->UsageOf(pod, container);
  if (used == nullptr) return "-";
  QuantityMap amounts;
  Set(amounts, "cpu", FromAmount(Resource::kCpu, used->cpu_millicores()));
  Set(amounts, "memory", FromAmount(Resource::kMemory, used->memory_bytes()));
  return Show(amounts);
}

// `earlier` is a pod of the same workload from before, and the same pod if that still exists.
std::vector<cli::Cell> ContainerRow(const Snapshot& after, const v1::Pod& earlier,
                                    const v1::Pod& pod, const v1::Container& container) {
  const v1::Pod awake = planner::WithWakingSizes(earlier);
  const v1::Container* was = FindNamed(awake.containers(), container.name());
  const planner::PlanInputs inputs = after.InputsFor(pod);
  const v1::ContainerAdvice* advice =
      inputs.policy ? FindNamed(inputs.policy->status().advice(), container.name()) : nullptr;

  std::string how =
      earlier.meta().uid() == pod.meta().uid() ? "resized in place" : "new pod, sized at admission";
  if (container.activity() == v1::ACTIVITY_ASLEEP) how = "asleep, shrunk in place";
  if (was == nullptr || SameSizes(was->resources(), container.resources())) {
    how = absl::StrCat("unchanged: ", planner::NameOf(PlanPod(pod, inputs, absl::Now()).reason));
  } else if (!SameSizes(container.in_force(), container.resources())) {
    how = "resized, but the node has not applied it";
  }
  return {NameOf(after, pod),
          container.name(),
          Used(after, pod, container.name()),
          was == nullptr ? "-" : Show(was->resources().requests()),
          advice == nullptr ? "-" : Show(advice->target()),
          Show(container.resources().requests()),
          absl::StrCat(container.restart_count()),
          how};
}

std::string PodTable(const Snapshot& before, const Snapshot& after) {
  cli::Table rows = {
      {"WORKLOAD", "CONTAINER", "USES", "BEFORE", "ADVICE", "AFTER", "RESTARTS", "HOW"}};
  for (const v1::Pod& pod : after.pods) {
    const v1::Pod* earlier = &pod;
    for (const v1::Pod& candidate : before.pods) {
      if (NameOf(before, candidate) != NameOf(after, pod)) continue;
      earlier = &candidate;
      if (candidate.meta().uid() == pod.meta().uid()) break;
    }
    for (const v1::Container& container : pod.containers()) {
      if (IsLongLived(container)) rows.push_back(ContainerRow(after, *earlier, pod, container));
    }
  }
  return rows.size() == 1 ? "No pod is running.\n" : cli::Terminal().Format(rows);
}

std::string QuotaTable(const Snapshot& before, const Snapshot& after) {
  cli::Table rows = {{"ELASTICQUOTA", "MIN", "MAX", "USED BEFORE", "USED AFTER"}};
  for (const v1::ElasticQuota& quota : after.quotas) {
    const auto earlier = std::ranges::find(before.quotas, quota.meta().uid(),
                                           [](const auto& each) { return each.meta().uid(); });
    rows.push_back({absl::StrCat(quota.meta().namespace_(), "/", quota.meta().name()),
                    Show(quota.min()), Show(quota.max()),
                    earlier == before.quotas.end() ? "-" : Show(earlier->used()),
                    Show(quota.used())});
  }
  return rows.size() == 1 ? "" : "\n" + cli::Terminal().Format(rows);
}

}  // namespace

std::string Report(const Snapshot& before, const Snapshot& after) {
  return absl::StrCat(
      "Requests as CPU/memory, one row for each container, read back from the API server:\n\n",
      PodTable(before, after), QuotaTable(before, after));
}

}  // namespace snug::sandbox
