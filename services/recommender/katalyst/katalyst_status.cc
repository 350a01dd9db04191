#include "services/recommender/katalyst/katalyst_status.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/kinds.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/selector.h"
#include "libs/workloads/kinds.h"

namespace snug::recommender {
namespace {

const v1::ContainerSizing& EntryIn(const apis::SizingList& sizes, const std::string& pod,
                                   const std::string& container) {
  const auto found = absl::c_find_if(sizes, [&](const auto& entry) {
    return entry.pod() == pod && entry.container() == container;
  });
  return found == sizes.end() ? v1::ContainerSizing::default_instance() : *found;
}

v1::SizingSide ClampSide(const QuantityMap& proposed, const v1::ContainerPolicy* policy) {
  v1::SizingSide side;
  *side.mutable_uncapped_target() = proposed;
  if (policy == nullptr) {
    *side.mutable_target() = proposed;
    return side;
  }
  *side.mutable_lower_bound() = policy->min_allowed();
  *side.mutable_upper_bound() = policy->max_allowed();
  for (const Resource resource : kResources) {
    const std::optional<Quantity> value = Find(proposed, NameOf(resource));
    if (value && Controls(*policy, resource))
      Set(*side.mutable_target(), NameOf(resource), ClampToAllowed(*policy, resource, *value));
  }
  return side;
}

QuantityMap CutTo(const QuantityMap& target, const QuantityMap& values) {
  QuantityMap cut;
  for (const auto& [name, quantity] : target) Set(cut, name, Find(values, name));
  return cut;
}

// The target if all agree with it. Otherwise that of a pod that differs: a later one takes the
// place of an earlier unless it is larger in some resource.
QuantityMap CurrentOf(const QuantityMap& target, const std::vector<QuantityMap>& of_pods) {
  std::optional<QuantityMap> differing;
  for (const QuantityMap& values : of_pods) {
    const QuantityMap cut = CutTo(target, values);
    const bool larger =
        differing && absl::c_any_of(cut, [&](const auto& entry) {
          return FromProto(entry.second) > Find(*differing, entry.first).value_or(Quantity());
        });
    if (!larger && FromProto(cut) != FromProto(target)) differing = cut;
  }
  return differing.value_or(target);
}

bool AgreesWithItsNote(const v1::Pod& pod) {
  const v1::Pod awake = planner::WithWakingSizes(pod);
  return absl::c_all_of(awake.containers(), [](const v1::Container& container) {
    return absl::c_all_of(kResources, [&](Resource resource) {
      const Size wanted = SizeOf(container.wanted(), resource);
      const Size size = SizeOf(container.resources(), resource);
      return (!wanted.request || wanted.request == size.request) &&
             (!wanted.limit || wanted.limit == size.limit);
    });
  });
}

std::string WhyNoPods(const v1::SizingPolicy& vpa, const v1::Workload* workload,
                      const PodList& pods) {
  const v1::ObjectRef& target = vpa.target();
  if (!workloads::IsBuiltIn(target)) {
    return absl::StrCat("Unsupported targetRef kind: ", vpa.katalyst().target_api_version(),
                        ", Kind=", target.kind());
  }
  if (workload == nullptr)
    return absl::StrCat("TargetRef workload not found: ", target.kind(), " ", target.name());
  if (!pods.empty()) return "";
  return "No pods match this VPA object, label selector: " +
         FormatSelector(workload->policy_selector().empty() ? workload->selector()
                                                            : workload->policy_selector());
}

std::string WhyNotUpdated(const v1::SizingPolicy& vpa, const v1::Workload* workload,
                          const PodList& pods, absl::Time now) {
  if (workload == nullptr) return "failed to find pods";
  if (!workload->policy_selector_error().empty())
    return "failed to find pods: " + workload->policy_selector_error();
  if (!workload->opted_in())
    return "failed to filter pod: the workload lacks the annotation "
           "vpa.katalyst.kubewharf.io/enable: \"true\"";
  const planner::PlanInputs inputs{.policy = std::make_shared<v1::SizingPolicy>(vpa)};
  for (const auto& pod : pods) {
    if (const std::optional<planner::Remark> invalid = PlanPod(*pod, inputs, now).invalid)
      return "failed to update pod annotations: " + invalid->ToString();
  }
  return "";
}

}  // namespace

bool AsksForSnugsModel(const v1::SizingPolicy& vpa) {
  return vpa.recommender() == "snug" || vpa.recommender() == "AvgLoadToCpuRequest";
}

const v1::Recommendation* RecommendationOf(const v1::SizingPolicy& vpa,
                                           const Recommendations& recommendations) {
  const v1::Recommendation* first = nullptr;
  for (const auto& recommendation : recommendations) {
    const bool owned = recommendation->owner_uid() == vpa.meta().uid();
    const bool named = recommendation->meta().name() == vpa.katalyst().recommendation_name();
    if (named && (owned || !recommendation->meta().problem().empty())) return recommendation.get();
    if (owned && first == nullptr) first = recommendation.get();
  }
  return first;
}

apis::SizingList Clamp(const apis::SizingList& proposed, const v1::SizingPolicy& vpa) {
  std::map<std::pair<std::string, std::string>, const v1::ContainerSizing*, std::greater<>>
      first_of_each;
  for (const v1::ContainerSizing& entry : proposed)
    first_of_each.try_emplace({entry.pod(), entry.container()}, &entry);

  apis::SizingList sizes;
  for (const auto& [key, entry] : first_of_each) {
    const v1::ContainerPolicy* policy = FindNamed(vpa.containers(), entry->container());
    v1::ContainerSizing& sizing = *sizes.Add();
    sizing.set_pod(entry->pod());
    sizing.set_container(entry->container());
    if (entry->has_requests() && (policy == nullptr || !policy->leaves_requests())) {
      *sizing.mutable_requests() = ClampSide(entry->requests().target(), policy);
    }
    if (entry->has_limits() && (policy == nullptr || !policy->leaves_limits())) {
      *sizing.mutable_limits() = ClampSide(entry->limits().target(), policy);
    }
  }
  return sizes;
}

void FillCurrent(const v1::SizingPolicy& vpa, const PodList& pods, apis::SizingList& sizes) {
  for (v1::ContainerSizing& sizing : sizes) {
    std::vector<QuantityMap> requests;
    std::vector<QuantityMap> limits;
    for (const auto& pod : pods) {
      const v1::Container* container = FindNamed(pod->containers(), sizing.container());
      if (container == nullptr || (!sizing.pod().empty() && sizing.pod() != pod->meta().name()))
        continue;
      requests.push_back(container->resources().requests());
      limits.push_back(container->resources().limits());
    }
    const auto fill = [&](v1::SizingSide& side, const v1::SizingSide& stored,
                          const std::vector<QuantityMap>& of_pods) {
      *side.mutable_current() =
          of_pods.empty() ? stored.current() : CurrentOf(side.target(), of_pods);
      if (sizing.pod().empty() && vpa.katalyst().only_named_pods()) side.clear_current();
    };
    const v1::ContainerSizing& stored =
        EntryIn(vpa.katalyst().sizes(), sizing.pod(), sizing.container());
    if (sizing.has_requests()) fill(*sizing.mutable_requests(), stored.requests(), requests);
    if (sizing.has_limits()) fill(*sizing.mutable_limits(), stored.limits(), limits);
  }
}

ConditionList VpaConditions(const v1::SizingPolicy& vpa, const v1::Workload* workload,
                            const PodList& pods, absl::Time now) {
  Conditions conditions(vpa.status().conditions(), now, Conditions::Transition::kAnyChange);
  conditions.Remove("ConfigUnsupported");
  if (const std::string why = WhyNoPods(vpa, workload, pods); why.empty()) {
    conditions.Set("NoPodsMatched", "False", "PodsMatched", "Pods match this VPA object");
  } else {
    conditions.Set("NoPodsMatched", "True", "NoPodsMatched", why);
  }
  const std::string why = WhyNotUpdated(vpa, workload, pods, now);
  conditions.Set("RecommendationUpdated", why.empty() ? "True" : "False",
                 why.empty() ? "Updated" : "Illegal", why);

  const auto has_ended = [](const auto& pod) { return pod->phase() == v1::POD_PHASE_FINISHED; };
  const auto behind = absl::c_count_if(
      pods, [&](const auto& pod) { return !has_ended(pod) && !AgreesWithItsNote(*pod); });
  if (behind == 0) {
    conditions.Set("RecommendationApplied", "True", "PodSpecUpdated", "");
  } else {
    conditions.Set("RecommendationApplied", "False", "PodSpecNoUpdate",
                   absl::StrCat("failed to update ", behind, " pods, active ",
                                absl::c_count_if(pods, std::not_fn(has_ended)), " pods, total ",
                                pods.size(), " pods"));
  }
  return conditions.List();
}

std::optional<apis::SizingList> Propose(const forecast::AdviceList& advice,
                                        const apis::SizingList& proposed) {
  constexpr double kTolerance = 0.1;
  apis::SizingList sizes;
  bool moved = false;
  for (const v1::ContainerAdvice& each : advice) {
    v1::ContainerSizing& sizing = *sizes.Add() = EntryIn(proposed, "", each.name());
    sizing.set_container(each.name());
    for (const auto& [name, target] : each.uncapped_target()) {
      const double before = Find(sizing.requests().target(), name).value_or(Quantity()).ToDouble();
      if (std::abs(FromProto(target).ToDouble() - before) <= kTolerance * before) continue;
      moved = true;
      (*sizing.mutable_requests()->mutable_target())[name] = target;
    }
  }
  // A container without history, such as a sleeper after a restart, keeps its entry.
  for (const v1::ContainerSizing& entry : proposed) {
    if (!entry.pod().empty() || FindNamed(advice, entry.container()) == nullptr)
      *sizes.Add() = entry;
  }
  return moved ? std::optional(sizes) : std::nullopt;
}

}  // namespace snug::recommender
