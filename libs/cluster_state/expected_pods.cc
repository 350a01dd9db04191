#include "libs/cluster_state/expected_pods.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/apis/workload.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/first_size.h"
#include "libs/rollout/observed.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cluster_state {
namespace {

std::string NameOf(const v1::ObjectRef& workload) {
  return absl::StrCat(workloads::QualifiedKind(workload), "/", workload.name());
}

planner::Charge ChargeOf(const v1::PodTemplate& pod_template,
                         const planner::LimitRanges& limit_ranges) {
  return planner::Charge::Of(planner::AsCreated(apis::PodFrom(pod_template), limit_ranges));
}

// The template of a custom kind is not known, but its pods remember what it asked for.
planner::Expected LikeThis(const v1::Pod& pod, int64_t wanted) {
  return {.each = planner::Charge::Of(WithFirstSizes(pod)), .wanted = wanted, .most = wanted};
}

// Those that target one of these.
ObjectList<v1::HorizontalScaler> HpasOn(const std::vector<v1::ObjectRef>& links,
                                        const std::string& ns, const PolicyView& policies) {
  ObjectList<v1::HorizontalScaler> hpas;
  for (const v1::ObjectRef& link : links) {
    for (auto& hpa : policies.hpas().LinkedTo(ns, link.name())) {
      if (workloads::IsSame(hpa->target(), link)) hpas.push_back(std::move(hpa));
    }
  }
  return hpas;
}

std::vector<v1::ObjectRef> WithCustomOwners(const v1::Workload& workload,
                                            const workloads::WorkloadLookup& lookup) {
  std::vector<v1::ObjectRef> links = workloads::CustomOwnersOf(workload.meta(), lookup);
  links.push_back(workloads::RefOf(workload));
  return links;
}

// Of the custom objects that control pods themselves.
void AddCustom(const std::string& ns, const PolicyView& policies, const Objects<v1::Pod>& pods,
               ExpectedPods& all) {
  // An HPA may be above several of them. The first is expected to have all pods that it may add.
  std::map<std::string, planner::Expected*> first_under;
  for (const auto& controller : policies.CustomWorkloadsIn(ns)) {
    const v1::ObjectRef ref = workloads::RefOf(*controller);
    PodList own = pods.LinkedTo(ns, ref.name());
    std::erase_if(own, [&](const auto& pod) {
      return !rollout::IsAlive(*pod) || !workloads::IsSame(pod->meta().controller(), ref);
    });
    if (own.empty()) continue;
    const int64_t wanted = controller->has_replicas() ? controller->replicas() : std::ssize(own);
    planner::Expected& expected = all[NameOf(ref)] = LikeThis(*own.front(), wanted);
    for (const auto& hpa :
         HpasOn(WithCustomOwners(*controller, policies.WorkloadsIn(ns)), ns, policies)) {
      const auto [first, is_first] = first_under.try_emplace(hpa->meta().name(), &expected);
      int64_t& most = first->second->most;
      most = is_first ? std::max(most, hpa->max_replicas())
                      : std::max(most - wanted, first->second->wanted);
      expected.is_elastic = true;
    }
  }
}

}  // namespace

ExpectedPods ExpectedIn(const std::string& ns, const PolicyView& policies,
                        const Objects<v1::Pod>& pods, const planner::LimitRanges& limit_ranges) {
  ExpectedPods all;
  AddCustom(ns, policies, pods, all);
  for (const auto& workload : policies.AllWorkloadsIn(ns)) {
    const v1::ObjectRef ref = workloads::RefOf(*workload);
    // A Job stays when it is done, and then wants no pod.
    if (!workload->has_pod_template() || workload->meta().deleting() || Is(ref, workloads::kJob))
      continue;
    const int64_t wanted = workload->has_replicas() ? workload->replicas() : 1;
    planner::Expected expected{.each = ChargeOf(workload->pod_template(), limit_ranges),
                               .wanted = wanted,
                               .most = wanted,
                               .is_elastic = Is(ref, workloads::kCronJob)};
    for (const auto& hpa :
         HpasOn(WithCustomOwners(*workload, policies.WorkloadsIn(ns)), ns, policies)) {
      // It does not scale from zero.
      if (wanted == 0) continue;
      expected.most = std::max(expected.most, hpa->max_replicas());
      expected.is_elastic = true;
    }
    all.emplace(NameOf(ref), std::move(expected));
  }
  return all;
}

void ExpectSiblingsOf(const v1::Pod& pod, const PolicyView& policies, ExpectedPods& all) {
  const v1::ObjectRef& ref = pod.meta().controller();
  if (!workloads::IsCustom(ref)) return;
  if (const auto controller = policies.WorkloadsIn(pod.meta().namespace_())(ref))
    all.try_emplace(NameOf(ref), LikeThis(pod, controller->replicas()));
}

void ExpectRollbacks(const ObjectList<v1::SizingRecord>& records, const PolicyView& policies,
                     const Objects<v1::Pod>& pods, ExpectedPods& all) {
  const auto expect = [&](const std::string& name) {
    const auto found = all.find(name);
    if (found != all.end()) found->second.is_elastic = true;
    return found != all.end();
  };
  for (const auto& record : records) {
    if (!record->has_canary() || expect(NameOf(record->target()))) continue;
    // Its target is another link of their owner chain.
    for (const auto& pod : policies.PodsOf(record->meta().namespace_(), record->target(), pods))
      expect(NameOfWorkload(pod->meta(), policies));
  }
}

std::string NameOfWorkload(const v1::ObjectMeta& pod, const PolicyView& policies) {
  const std::vector<v1::ObjectRef> targets =
      workloads::TargetsOf(pod, policies.WorkloadsIn(pod.namespace_()));
  return NameOf(targets.empty() ? pod.controller() : targets.front());
}

}  // namespace snug::cluster_state
