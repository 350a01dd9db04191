#include "cli/commands/shortfall.h"

#include <map>

#include "cli/cluster/advice.h"
#include "libs/resources/whole_pod.h"

namespace snug::cli {
namespace {

// The samples miss what a container was killed for.
std::optional<Quantity> PeakOf(const v1::ContainerSummary* summary, Resource resource) {
  if (summary == nullptr) return std::nullopt;
  const std::optional<Quantity> peak = Find(summary->peak(), NameOf(resource));
  if (resource == Resource::kCpu || summary->last_kill_unix_seconds() == 0) return peak;
  return std::max(peak, Find(summary->target(), NameOf(resource)));
}

// A kill at a limit shows in no history, so its rescue tells what the limit should be.
std::optional<Quantity> RescuedLimit(const v1::SizingRecord* record, const std::string& container) {
  std::optional<Quantity> limit;
  if (record == nullptr) return limit;
  for (const v1::Rescue& rescue : record->rescues()) {
    if (rescue.name() == container && rescue.gave_up_unix_seconds() == 0)
      limit = std::max(limit, Find(rescue.least().limits(), "memory"));
  }
  return limit;
}

}  // namespace

std::vector<Shortfall> ShortfallsOf(const Workload& workload, const ClusterSnapshot& snapshot) {
  constexpr double kNear = 0.9;
  std::vector<Shortfall> shortfalls;
  if (!workload.pod_template) return shortfalls;
  const Advice advice = AdviceOn(workload, snapshot);
  const NewPod fresh = NewPodFrom(*workload.pod_template, advice.if_on, snapshot);
  const auto is_short = [](const std::optional<Quantity>& request, const Quantity& need) {
    return request.value_or(Quantity()).ToDouble() < kNear * need.ToDouble();
  };
  const auto whole = [&](Resource each) { return SizeOf(fresh.pod.pod_resources(), each).request; };
  std::map<Resource, Quantity> needs;
  for (const v1::Container& container : fresh.pod.containers()) {
    const Quantity rescued =
        RescuedLimit(fresh.inputs.record.get(), container.name()).value_or(Quantity());
    for (const Resource resource : kResources) {
      const auto add = [&](bool of_limit, const std::optional<Quantity>& given,
                           const Quantity& need) {
        shortfalls.push_back(
            {workload.ns, workload.name(), container.name(), resource, of_limit, given, need});
      };
      const auto [request, limit] = SizeOf(container.resources(), resource);
      const std::optional<Quantity> advised =
          savings::AdvisedRequest(*advice.if_on, container, resource);
      const std::optional<Quantity> peak = PeakOf(advice.SummaryOf(container.name()), resource);
      const Quantity need = advised ? std::min(*advised, peak.value_or(*advised)) : Quantity();
      needs[resource] += need;
      if (!whole(resource) && is_short(request, need)) add(/*of_limit=*/false, request, need);
      if (resource != Resource::kMemory || !limit) continue;
      const Quantity most = *limit < peak.value_or(need) ? peak.value_or(need) : rescued;
      if (*limit < most) add(/*of_limit=*/true, limit, most);
    }
  }
  for (const auto& [resource, need] : needs) {
    if (!whole(resource) || !is_short(whole(resource), need)) continue;
    shortfalls.push_back({workload.ns, workload.name(), kWholePod, resource, /*of_limit=*/false,
                          whole(resource), need});
  }
  return shortfalls;
}

}  // namespace snug::cli
