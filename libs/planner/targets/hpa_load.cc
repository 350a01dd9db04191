#include "libs/planner/targets/hpa_load.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/conditions.h"
#include "libs/planner/gates/new_node.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/first_size.h"
#include "libs/resources/qos.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

constexpr Resource kCpu = Resource::kCpu;
// An HPA takes a pod away only once utilisation is a tenth below its target.
constexpr double kScalesInBelow = 0.89;
// What the load may gain before the request has to follow.
constexpr double kWantedMargin = 1.15;
// An HPA keeps going toward its highest wish of five minutes, which a surge multiplies by as much
// as the request was divided.
constexpr double kLeastShareOfTemplate = 0.25;
// A request that is within this factor of the wanted one, and enough, stays.
constexpr double kNear = 0.9;

double MillisOf(const std::optional<Quantity>& cpu) {
  return cpu ? static_cast<double>(cpu->Millis()) : 0;
}

// Only a pod that can have its request back at once may give it up.
std::string WhyPodIsHeld(const v1::Pod& pod, const PlanInputs& inputs) {
  if (inputs.limit_settings.holds_under_hpa) return "snug.dev/hpa is hold";
  if (!IsOwnAdvice(*inputs.policy)) return "the advice is not from Snug's model";
  if (!ResizesInPlace(*inputs.policy)) return "the mode resizes no pod in place";
  if (WhyNotInPlace(pod, inputs)) return "the pod cannot be resized";
  if (QosClassOf(pod) == QosClass::kGuaranteed) return "the pod is Guaranteed";
  return "";
}

std::string WhyContainerIsHeld(const v1::Container& container, const PlanInputs& inputs) {
  for (const OtherOwner& owner : inputs.other_owners) {
    if (!owner.Has(container, kCpu)) continue;
    if (!owner.is_hpa) return owner.name + " scales it";
    if (owner.percent <= 0) return "its target is not known";
    if (owner.never_scales_in) return "it would keep any pod that it adds";
  }
  if (MillisOf(FirstSize(container, kCpu).request) <= 0) return "the template has no request";
  if (RestartsFor(container, kCpu)) return "a resize would restart the container";
  if (container.boosted()) return "the container is boosted";
  if (!TargetFor(*inputs.policy, container, kCpu)) return "it has no advice";
  return "";
}

// One container in the sum that a metric takes, in millicores.
struct Share {
  size_t index = 0;
  bool is_held = false;
  // The template's request, or the present one of a container that is held.
  double most = 0;
  double advised = 0;
  // Its use in each of the pods that must be enough.
  double use = 0;
};

// Each gets what it needs, up to its most. What some then lack, the others make up.
template <typename Need>
std::vector<Quantity> Divide(const std::vector<Share>& shares, const Need& need_of) {
  const auto own = [&](const Share& each) {
    return each.is_held ? each.most : std::min(need_of(each), each.most);
  };
  constexpr double kRoundingError = 1e-6;
  double lack = 0;
  double room = 0;
  for (const Share& each : shares) {
    lack += need_of(each) - own(each);
    room += each.most - own(each);
  }
  const double taken = room > 0 ? std::clamp(lack / room, 0.0, 1.0) : 0;
  std::vector<Quantity> requests;
  for (const Share& each : shares) {
    const double millis = std::ceil(own(each) + (taken * (each.most - own(each))) - kRoundingError);
    requests.push_back(Quantity::FromMillis(Saturate(absl::int128(std::min(millis, each.most)))));
  }
  return requests;
}

std::vector<Share> SharesOf(const OtherOwner& hpa, const v1::Pod& pod, const PlanInputs& inputs) {
  // One pod more than `minReplicas` must be idle enough for the HPA to take it away.
  const auto least_pods = static_cast<double>(hpa.min_replicas);
  const double pods = std::min(least_pods, kScalesInBelow * (least_pods + 1));
  std::vector<Share> shares;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    if (!IsLongLived(container) || !hpa.Has(container, kCpu)) continue;
    Share share{.index = static_cast<size_t>(i),
                .is_held = !WhyContainerIsHeld(container, inputs).empty(),
                .most = MillisOf(FirstSize(container, kCpu).request),
                .advised = MillisOf(TargetFor(*inputs.policy, container, kCpu))};
    if (share.is_held)
      share.most = std::min(share.most, MillisOf(SizeOf(container.resources(), kCpu).request));
    if (inputs.cpu_load && inputs.cpu_load->contains(container.name())) {
      const ContainerLoad& load = inputs.cpu_load->at(container.name());
      // The mean is the higher of the two while pods are missing, or the HPA counts others too.
      share.use = std::max(static_cast<double>(load.mean_millicores),
                           static_cast<double>(load.total_millicores) / pods);
    }
    shares.push_back(share);
  }
  return shares;
}

std::optional<Quantity> NextRequest(const v1::Container& container, const CpuUnderHpa& cpu,
                                    bool advised, const PlanContext& context) {
  const Quantity first = FirstSize(container, kCpu).request.value();
  const Quantity present = SizeOf(container.resources(), kCpu).request.value_or(first);
  // Pods that come at the template's size end the error of a Snug that is late or down.
  if (advised && (!context.running() || HadToWaitForANode(context.pod))) return first;
  if (!advised && present >= cpu.least) return std::nullopt;
  const Quantity next = cpu.Next(present);
  return std::min(context.inputs.cpu_load ? next : std::max(next, present), first);
}

std::optional<Quantity> OwedRequest(const v1::Container& container) {
  const std::optional<Quantity> first = FirstSize(container, kCpu).request;
  const std::optional<Quantity> limit = SizeOf(container.resources(), kCpu).limit;
  return limit ? std::min(first, limit) : first;
}

bool IsLent(const v1::Container& container, const PlanInputs& inputs) {
  const OtherOwner* owner = OwnerOf(container, kCpu, inputs);
  return owner != nullptr && owner->is_hpa && container.has_original() &&
         !RestartsFor(container, kCpu) && container.activity() != v1::ACTIVITY_ASLEEP &&
         SizeOf(container.resources(), kCpu).request < OwedRequest(container);
}

bool IsOwed(const v1::Container& container, const PlanContext& context) {
  const auto& [pod, inputs, now] = context;
  if (!context.running()) return false;
  // Sleepers are restored when Snug is about to be removed.
  if (inputs.restore == v1::RESTORE_SLEEPERS) return IsLent(container, inputs);
  const bool is_managed =
      !inputs.paused.empty() ||
      (inputs.policy && (ResizesInPlace(*inputs.policy) || inputs.policy->has_katalyst()));
  return pod.resized_in_place() && !is_managed && IsLent(container, inputs);
}

}  // namespace

Quantity CpuUnderHpa::Next(const Quantity& present) const {
  const double lower = std::min(present, wanted).ToDouble();
  const double higher = std::max(present, wanted).ToDouble();
  return present < least || lower < kNear * higher ? wanted : present;
}

std::vector<std::optional<CpuUnderHpa>> CpuUnderHpas(const v1::Pod& pod, const PlanInputs& inputs) {
  std::vector<std::optional<CpuUnderHpa>> all(static_cast<size_t>(pod.containers_size()));
  if (absl::c_none_of(inputs.other_owners, IsCpuTarget) || !WhyPodIsHeld(pod, inputs).empty())
    return all;
  for (const OtherOwner& hpa : inputs.other_owners) {
    if (!IsCpuTarget(hpa) || hpa.percent <= 0) continue;
    const double target = static_cast<double>(hpa.percent) / 100;
    const std::vector<Share> shares = SharesOf(hpa, pod, inputs);
    const std::vector<Quantity> least =
        Divide(shares, [&](const Share& each) { return each.use / target; });
    const std::vector<Quantity> wanted = Divide(shares, [&](const Share& each) {
      return std::max(
          {each.advised, kWantedMargin * each.use / target, kLeastShareOfTemplate * each.most});
    });
    for (size_t i = 0; i < shares.size(); ++i) {
      if (shares[i].is_held) continue;
      CpuUnderHpa cpu = all[shares[i].index].value_or(CpuUnderHpa());
      if (cpu.hpa == nullptr || wanted[i] > cpu.wanted) cpu.hpa = &hpa;
      cpu.least = std::max(cpu.least, least[i]);
      cpu.wanted = std::max({cpu.wanted, wanted[i], cpu.least});
      all[shares[i].index] = cpu;
    }
  }
  return all;
}

void FollowLoad(const PlanContext& context, Draft& draft) {
  if (context.inputs.other_owners.empty()) return;
  const std::vector<std::optional<CpuUnderHpa>> all = CpuUnderHpas(draft.pod, context.inputs);
  for (int i = 0; i < draft.pod.containers_size(); ++i) {
    const std::optional<CpuUnderHpa>& cpu = all[static_cast<size_t>(i)];
    if (!cpu) continue;
    const v1::Container& container = draft.pod.containers(i);
    ResourceTarget& target = draft.TargetOf(i, kCpu);
    target.follows_load = true;
    const std::optional<Quantity> request =
        NextRequest(container, *cpu, Advised(context, draft), context);
    if (!request) continue;
    const Size first = FirstSize(container, kCpu);
    const std::string why =
        request == first.request
            ? absl::StrCat(
                  "as ", cpu->hpa->name, " counts on the template's",
                  HadToWaitForANode(context.pod) ? ", and the pod had to wait for a node" : "")
            : absl::StrCat("so that ", cpu->hpa->name, " stays under its target of ",
                           cpu->hpa->percent, "%");
    target.size = {.why = why, .request = *request, .limit = first.limit};
    if (request != SizeOf(container.resources(), kCpu).request) continue;
    target.why_not = {Reason::kNearAdvice, container.name(),
                      absl::StrCat("cpu stays at ", request->ToString(), ", ",
                                   context.running() && !context.inputs.cpu_load
                                       ? "as the load on " + cpu->hpa->name + " is not measured"
                                       : why)};
  }
}

bool HasLentCpu(const v1::Pod& pod, const PlanInputs& inputs) {
  const v1::Pod sized = pod.has_pod_resources() ? AsOneContainer(pod) : pod;
  return absl::c_any_of(sized.containers(),
                        [&](const v1::Container& each) { return IsLent(each, inputs); });
}

bool OwesCpuToHpa(const PlanContext& context) {
  return absl::c_any_of(context.pod.containers(),
                        [&](const v1::Container& each) { return IsOwed(each, context); });
}

void ReturnCpuToHpa(const PlanContext& context, Draft& draft) {
  const Reason reason =
      context.inputs.restore == v1::RESTORE_SLEEPERS ? Reason::kReverted : Reason::kUndone;
  for (v1::Container& container : *draft.pod.mutable_containers()) {
    if (!IsOwed(container, context)) continue;
    v1::Requirements after = container.resources();
    SetSize(after, kCpu, {OwedRequest(container), SizeOf(after, kCpu).limit});
    draft.Note(
        ChangeRemark(reason, container, after,
                     absl::StrCat("as ", OwnerOf(container, kCpu, context.inputs)->name,
                                  " counts on the template's, and the load is not followed")));
    draft.facts.urgent = true;
    *container.mutable_resources() = std::move(after);
  }
}

std::string WhyHpaHolds(const v1::Pod& pod, const v1::Container& container,
                        const PlanInputs& inputs) {
  const std::string why = WhyContainerIsHeld(container, inputs);
  return why.empty() ? WhyPodIsHeld(pod, inputs) : why;
}

v1::Pod WithoutFollowingLoad(v1::Pod pod, const PlanInputs& inputs) {
  const std::vector<std::optional<CpuUnderHpa>> all = CpuUnderHpas(pod, inputs);
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Container& container = *pod.mutable_containers(i);
    Size size = SizeOf(container.resources(), kCpu);
    const std::optional<CpuUnderHpa>& cpu = all[static_cast<size_t>(i)];
    if (!cpu || size.request < cpu->least) continue;
    size.request = FirstSize(container, kCpu).request;
    SetSize(*container.mutable_resources(), kCpu, size);
  }
  return pod;
}

}  // namespace snug::planner
