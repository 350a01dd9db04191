#include "cli/simulate/scenario_autoscalers.h"

#include <algorithm>
#include <array>

#include <absl/algorithm/container.h>

#include "cli/simulate/scenario_workload.h"
#include "libs/apis/enrolment.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cli {
namespace {

using simulation::Scenario;

// An HPA whose target can never be met goes all the way to its maximum.
constexpr int64_t kMostReplicas = 5000;

template <typename Scaler>
ObjectList<Scaler> Targeting(const cluster_state::Objects<Scaler>& scalers,
                             const v1::Workload& workload) {
  ObjectList<Scaler> found = scalers.LinkedTo(workload.meta().namespace_(), workload.meta().name());
  std::erase_if(found, [ref = workloads::RefOf(workload)](const auto& each) {
    return !workloads::IsSame(each->target(), ref);
  });
  return found;
}

void Attach(ClusterDetails::Hpa hpa, simulation::Workload& workload, Notes& notes) {
  simulation::Hpa& spec = hpa.spec;
  workload.object.set_replicas(
      std::clamp(workload.object.replicas(), spec.min_replicas, spec.max_replicas));
  if (spec.metrics.empty()) {
    return notes.Add("Only HPAs on CPU and memory are simulated, so these keep their replicas",
                     workload.Name());
  }
  if (hpa.has_other_metrics)
    notes.Add("The HPAs of these scale on CPU and memory alone, without their other metrics",
              workload.Name());
  if (const int64_t most = std::max(kMostReplicas, workload.object.replicas());
      spec.max_replicas > most) {
    spec.max_replicas = most;
    notes.Add(absl::StrCat("The HPAs of these add no pods beyond ", kMostReplicas),
              workload.Name());
  }
  workload.hpa = std::move(spec);
}

bool CanBeScaled(const simulation::Workload& workload) {
  return !RunsToCompletion(workload) && !IsDaemon(workload) &&
         workload.object.kind() != apis::kPod.name;
}

void Enrol(apis::EnrolmentAnnotations& enrolment, const std::string& mode) {
  const auto label = enrolment.find(apis::kModeLabel);
  if (label != enrolment.end() && label->second == "recommend") label->second = mode;
}

bool IsLabelledOff(const v1::Namespace& ns, const v1::Workload& workload) {
  const auto& nearest =
      workload.enrolment().contains(apis::kModeLabel) ? workload.enrolment() : ns.enrolment();
  return nearest.at(apis::kModeLabel) == "off";
}

bool CanHaveLabel(const simulation::Workload& workload) {
  const v1::ObjectRef ref = workloads::RefOf(workload.object);
  return workloads::IsBuiltIn(ref) || (workloads::IsCustom(ref) && workload.restarts_containers);
}

// A simulated workload has no owner, so it takes over what its custom owners say.
void Inherit(const ClusterSnapshot& snapshot, v1::Workload& object) {
  const auto lookup = snapshot.view().policies().WorkloadsIn(object.meta().namespace_());
  const auto own = lookup(workloads::RefOf(object));
  if (!own) return;
  *object.mutable_enrolment() = workloads::WithInherited(own, lookup)->enrolment();
  bool paused = own->meta().paused();
  for (const v1::ObjectRef& ref : workloads::CustomOwnersOf(own->meta(), lookup)) {
    if (const auto owner = lookup(ref)) paused = paused || owner->meta().paused();
  }
  object.mutable_meta()->set_paused(paused);
  object.mutable_meta()->clear_controller();
}

// The enrolment of one namespace.
class Enrolment {
 public:
  Enrolment(const ClusterSnapshot& snapshot, const v1::Namespace& ns,
            const std::vector<simulation::Workload*>& members)
      : ns_(ns) {
    PolicyList policies = snapshot.view().policies().PoliciesIn(ns.meta().name());
    std::erase_if(policies, [](const Policy& policy) { return policy->enrolled(); });
    ObjectList<v1::Workload> all;
    for (const simulation::Workload* member : members) {
      if (CanHaveLabel(*member)) all.push_back(std::make_shared<v1::Workload>(member->object));
    }
    cluster_state::EnrolmentPlan plan = cluster_state::PlanEnrolment(ns, all, policies);
    faults_ = std::move(plan.faults);
    for (cluster_state::EnrolledVpa& vpa : plan.write) {
      vpa.policy.mutable_meta()->set_uid(
          MadeUpUid(apis::kVerticalPodAutoscaler.Id(), KeyOf(vpa.policy.meta())));
      policies.push_back(std::make_shared<v1::SizingPolicy>(std::move(vpa.policy)));
    }
    for (const Policy& policy : policies) by_target_[policy->target().name()].push_back(policy);
  }

  // Those that act.
  std::vector<v1::SizingPolicy> VpasOf(const v1::Workload& workload) const {
    std::vector<v1::SizingPolicy> vpas;
    if (workload.kind() == apis::kPod.name) return vpas;
    for (const Policy& policy : PoliciesOf(workload)) {
      if (!IsOn(*policy) || policy->has_katalyst() || !policy->meta().problem().empty()) continue;
      vpas.emplace_back(*policy).clear_status();
    }
    return vpas;
  }

  std::string WhyNoVpa(const simulation::Workload& member) const {
    const v1::Workload& workload = member.object;
    if (workload.kind() == apis::kPod.name) return "they are pods without a controller";
    if (absl::c_any_of(PoliciesOf(workload),
                       [](const Policy& each) { return each->has_katalyst() && IsOn(*each); }))
      return "Katalyst's policies are not simulated";
    if (!CanHaveLabel(member)) return "their owner is not one that a label enrols";
    if (IsLabelledOff(ns_, workload)) return "their snug.dev/mode is off";
    for (const cluster_state::EnrolmentFault& fault : faults_) {
      if (!fault.workload || fault.workload->meta().uid() == workload.meta().uid())
        return absl::StrCat("their enrolment fails (", fault.message, ")");
    }
    return workload.meta().deleting() ? "they are being deleted" : "their VPA is malformed";
  }

 private:
  PolicyList PoliciesOf(const v1::Workload& workload) const {
    const auto found = by_target_.find(workload.meta().name());
    PolicyList policies = found == by_target_.end() ? PolicyList() : found->second;
    std::erase_if(policies, [ref = workloads::RefOf(workload)](const Policy& policy) {
      return !workloads::Targets(*policy, ref);
    });
    return policies;
  }

  const v1::Namespace& ns_;
  std::vector<cluster_state::EnrolmentFault> faults_;
  // By the name of their target.
  std::map<std::string, PolicyList> by_target_;
};

std::string WhyNeverShrinks(const v1::SizingPolicy& vpa, const v1::Workload& workload,
                            const v1::Namespace& ns) {
  for (const auto* annotations : {&vpa.annotations(), &workload.enrolment(), &ns.enrolment()}) {
    if (annotations->contains(apis::kFrozenUntilAnnotation))
      return "snug.dev/frozen-until holds them up to its time";
  }
  const TimeWindows windows = apis::LimitSettingsOf(vpa, &workload, &ns).shrink_window;
  return windows.At(absl::UnixEpoch()).opens == absl::InfiniteFuture()
             ? "snug.dev/shrink-window is never, or cannot be read"
             : "";
}

}  // namespace

void AddHpas(const ClusterInput& input, Scenario& scenario, Notes& notes) {
  for (simulation::Workload& workload : scenario.workloads) {
    const auto hpas = Targeting(input.choice.snapshot->view().policies().hpas(), workload.object);
    for (const auto& hpa : hpas) scenario.hpas.push_back(*hpa);
    if (!IsDaemon(workload) && workload.object.replicas() == 0) {
      // Kubernetes turns off the HPA of such a workload.
      notes.Add("These have no replicas now, so none are simulated", workload.Name());
    } else if (hpas.size() > 1) {
      notes.Add(
          "Kubernetes does not scale a workload that has several HPAs, so these keep their "
          "replicas",
          workload.Name());
    } else if (!hpas.empty() && !CanBeScaled(workload)) {
      notes.Add("An HPA cannot scale these", workload.Name());
    } else if (!hpas.empty()) {
      Attach(input.details.hpas.at(KeyOf(hpas.front()->meta())), workload, notes);
    }
  }
}

void AddVpas(const ClusterSnapshot& snapshot, const std::string& mode, Scenario& scenario,
             Notes& notes) {
  std::map<std::string, std::vector<simulation::Workload*>> by_namespace;
  for (simulation::Workload& workload : scenario.workloads) {
    Inherit(snapshot, workload.object);
    Enrol(*workload.object.mutable_enrolment(), mode);
    by_namespace[workload.object.meta().namespace_()].push_back(&workload);
  }
  for (v1::Namespace& ns : scenario.namespaces) {
    ns.mutable_enrolment()->insert({apis::kModeLabel, mode});
    Enrol(*ns.mutable_enrolment(), mode);
    const std::vector<simulation::Workload*>& members = by_namespace[ns.meta().name()];
    const Enrolment enrolment(snapshot, ns, members);
    for (const simulation::Workload* workload : members) {
      const std::vector<v1::SizingPolicy> vpas = enrolment.VpasOf(workload->object);
      for (const v1::SizingPolicy& vpa : vpas) {
        if (!absl::c_linear_search(std::array{"", "default", "snug"}, vpa.recommender()))
          notes.Add(
              "These get each policy's own advice, although their VPA names another recommender",
              workload->Name());
        scenario.vpas.push_back(vpa);
      }
      if (vpas.empty()) {
        notes.Add("These keep their size, as " + enrolment.WhyNoVpa(*workload), workload->Name());
      } else if (ns.meta().paused() || workload->object.meta().paused() ||
                 vpas.front().meta().paused()) {
        notes.Add("Snug changes no pod of these, as they are paused", workload->Name());
      } else if (const std::string why = WhyNeverShrinks(vpas.front(), workload->object, ns);
                 !why.empty()) {
        notes.Add("Snug may shrink no pod of these, as " + why, workload->Name());
      }
    }
  }
}

}  // namespace snug::cli
