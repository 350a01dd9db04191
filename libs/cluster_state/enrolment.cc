#include "libs/cluster_state/enrolment.h"

#include <map>
#include <set>
#include <tuple>

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/util/message_differencer.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/limit_settings.h"
#include "libs/base/status.h"
#include "libs/forecast/settings.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/kinds.h"

namespace snug::cluster_state {
namespace {

// What the annotations of a namespace, and then those of a workload, add up to.
struct Wishes {
  // Nothing means no VPA.
  std::optional<v1::UpdateMode> mode;
  std::string profile;
  v1::LimitRule limit_rule = v1::LIMIT_RULE_RAISE_ONLY;
  v1::ContainerPolicy for_all;
  apis::LimitSettings limit_settings;
  std::set<std::string> skipped;
  // By key, the annotations in force that cannot be read.
  std::map<std::string, absl::Status> unreadable;
};

absl::Status ReadMode(const std::string& text, Wishes& wishes) {
  constexpr std::pair<absl::string_view, v1::UpdateMode> kModes[] = {
      {"recommend", v1::UPDATE_MODE_OFF},
      {"initial", v1::UPDATE_MODE_INITIAL},
      {"in-place", v1::UPDATE_MODE_IN_PLACE},
      {"auto", v1::UPDATE_MODE_IN_PLACE_OR_RECREATE}};
  wishes.mode.reset();
  for (const auto& [name, mode] : kModes) {
    if (text == name) wishes.mode = mode;
  }
  if (wishes.mode || text == "off") return absl::OkStatus();
  return Invalid("\"", text, "\" is not recommend, initial, in-place, auto or off");
}

absl::Status ReadMinimum(const std::string& text, Resource resource, Wishes& wishes) {
  SNUG_ASSIGN_OR_RETURN(const std::optional<Quantity> least, apis::ParseAmount(text));
  Set(*wishes.for_all.mutable_min_allowed(), NameOf(resource), least);
  return absl::OkStatus();
}

absl::Status ReadLimits(const std::string& text, Wishes& wishes) {
  wishes.limit_rule =
      text == apis::kProportional ? v1::LIMIT_RULE_PROPORTIONAL : v1::LIMIT_RULE_RAISE_ONLY;
  wishes.for_all.set_leaves_limits(text == "unchanged");
  if (text == apis::kRaiseOnly || text == apis::kProportional || text == "unchanged")
    return absl::OkStatus();
  return Invalid("\"", text, "\" is not raise-only, proportional or unchanged");
}

absl::Status ReadSkipped(const std::string& text, Wishes& wishes) {
  wishes.skipped = absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
  if (wishes.skipped.size() > kMostContainers) {
    wishes.skipped.clear();
    return Invalid("it names over ", kMostContainers, " containers");
  }
  const size_t wrong = std::erase_if(wishes.skipped, [](const std::string& name) {
    return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos;
  });
  if (wrong == 0) return absl::OkStatus();
  return Invalid("\"", text, "\" is not a list of container names, such as istio-proxy,log");
}

absl::Status Read(const std::string& key, const std::string& text, Wishes& wishes) {
  if (key == apis::kModeLabel) return ReadMode(text, wishes);
  if (key == apis::kMinCpuAnnotation) return ReadMinimum(text, Resource::kCpu, wishes);
  if (key == apis::kMinMemoryAnnotation) return ReadMinimum(text, Resource::kMemory, wishes);
  if (key == apis::kLimitsAnnotation) return ReadLimits(text, wishes);
  if (key == apis::kSkipAnnotation) return ReadSkipped(text, wishes);
  if (key != apis::kProfileAnnotation)
    return apis::ReadLimitSetting(key, text, wishes.limit_settings);
  SNUG_RETURN_IF_ERROR(forecast::ParseProfile(text).status());
  wishes.profile = text;
  return absl::OkStatus();
}

Wishes Overridden(Wishes wishes, const apis::EnrolmentAnnotations& annotations) {
  for (const auto& [key, text] : annotations) {
    wishes.unreadable.erase(key);
    if (const absl::Status status = Read(key, text, wishes); !status.ok())
      wishes.unreadable[key] = status;
  }
  for (const auto& [resource, min_key, max_key] :
       {std::tuple("cpu", apis::kMinCpuAnnotation, apis::kMaxCpuAnnotation),
        std::tuple("memory", apis::kMinMemoryAnnotation, apis::kMaxMemoryAnnotation)}) {
    std::erase_if(wishes.unreadable, [key = max_key](const auto& fault) {
      return fault.first == key && absl::IsOutOfRange(fault.second);
    });
    const std::optional<Quantity> most = Find(wishes.limit_settings.max, resource);
    if (most && most < Find(wishes.for_all.min_allowed(), resource))
      wishes.unreadable[max_key] = absl::OutOfRangeError(absl::StrCat("is below ", min_key));
  }
  return wishes;
}

// Only of the object's own annotations, so that a namespace's fault is told once.
void AddFaults(const Wishes& wishes, const apis::EnrolmentAnnotations& own,
               const std::shared_ptr<const v1::Workload>& workload, EnrolmentPlan& plan) {
  for (const auto& [key, status] : wishes.unreadable) {
    const bool own_minimum =
        own.contains(apis::kMinCpuAnnotation) || own.contains(apis::kMinMemoryAnnotation);
    if (!own.contains(key) && !(own_minimum && absl::IsOutOfRange(status))) continue;
    plan.faults.push_back(
        {workload, key == apis::kModeLabel ? "UnknownMode" : "BadAnnotation",
         absl::StrCat(key, ": ", status.message(), "; no pod is changed until that is mended")});
  }
}

v1::SizingPolicy WantedPolicy(const v1::Workload& workload, const Wishes& wishes) {
  v1::SizingPolicy policy;
  *policy.mutable_target() = workloads::RefOf(workload);
  policy.mutable_meta()->set_namespace_(workload.meta().namespace_());
  policy.mutable_meta()->set_name(apis::EnrolledVpaName(policy.target()));
  if (const apis::Kind* kind = workloads::FindKind(policy.target()))
    policy.set_target_api_version(std::string(kind->api_version));
  policy.set_enrolled(true);
  policy.set_recommender("snug");
  // Acting without a minimum that was asked for could do harm.
  policy.set_mode(wishes.unreadable.empty() ? wishes.mode.value_or(v1::UPDATE_MODE_OFF)
                                            : v1::UPDATE_MODE_OFF);
  policy.set_profile(wishes.profile);
  policy.set_limit_rule(wishes.limit_rule);
  *policy.add_containers() = wishes.for_all;
  policy.mutable_containers(0)->set_name("*");
  // The webhook would refuse a maximum below the minimum, and the VPA would then stay on.
  if (wishes.unreadable.empty())
    *policy.mutable_containers(0)->mutable_max_allowed() = wishes.limit_settings.max;
  for (const std::string& name : wishes.skipped) {
    v1::ContainerPolicy& skipped = *policy.add_containers();
    skipped.set_name(name);
    skipped.set_off(true);
  }
  return policy;
}

bool IsInStep(v1::SizingPolicy stored, const v1::SizingPolicy& wanted) {
  *stored.mutable_meta() = wanted.meta();
  stored.clear_status();
  stored.clear_whole_cpu_containers();
  stored.clear_annotations();
  return google::protobuf::util::MessageDifferencer::Equals(stored, wanted);
}

// A ReplicaSet under a custom controller lasts for one rollout, and the label that would opt it out
// is on an object that Snug does not watch.
bool CanBeEnrolled(const v1::Workload& workload) {
  const v1::ObjectMeta& meta = workload.meta();
  return !meta.deleting() && meta.problem().empty() && !workloads::IsBuiltIn(meta.controller()) &&
         !(Is(workloads::RefOf(workload), workloads::kReplicaSet) && meta.has_controller());
}

// `stored` is null if there is no VPA of the wanted name.
void BringInStep(v1::SizingPolicy wanted, const v1::SizingPolicy* stored,
                 const std::shared_ptr<const v1::Workload>& workload, EnrolmentPlan& plan) {
  if (stored != nullptr) {
    if (!stored->enrolled()) {
      return plan.faults.push_back(
          {workload, "NameTaken",
           absl::StrCat("not enrolled: VerticalPodAutoscaler ", stored->meta().name(),
                        " exists, and is not Snug's")});
    }
    if (IsInStep(*stored, wanted)) return;
    *wanted.mutable_meta() = stored->meta();
  }
  plan.write.push_back({std::move(wanted), workload->meta().uid()});
}

}  // namespace

EnrolmentPlan PlanEnrolment(const v1::Namespace& ns, const ObjectList<v1::Workload>& workloads,
                            const PolicyList& policies) {
  std::map<std::string, std::shared_ptr<const v1::SizingPolicy>> unclaimed;
  // By the name of their target.
  std::map<std::string, PolicyList> others;
  for (const auto& policy : policies) {
    if (!policy->has_katalyst()) unclaimed[policy->meta().name()] = policy;
    // A malformed one may be on, and may leave containers out.
    if (!policy->enrolled() && (IsOn(*policy) || !policy->meta().problem().empty()))
      others[policy->target().name()].push_back(policy);
  }
  const auto governed_by_others = [&](const v1::ObjectRef& ref) {
    return absl::c_any_of(others[ref.name()],
                          [&](const auto& policy) { return workloads::Targets(*policy, ref); });
  };

  EnrolmentPlan plan;
  const Wishes of_namespace = Overridden({}, ns.enrolment());
  AddFaults(of_namespace, ns.enrolment(), nullptr, plan);
  for (const auto& workload : workloads) {
    if (!CanBeEnrolled(*workload)) continue;
    const Wishes wishes = Overridden(of_namespace, workload->enrolment());
    AddFaults(wishes, workload->enrolment(), workload, plan);
    const v1::ObjectRef& owner = workload->meta().controller();
    if ((!wishes.mode && !wishes.unreadable.contains(apis::kModeLabel)) ||
        governed_by_others(workloads::RefOf(*workload)) || governed_by_others(owner))
      continue;

    v1::SizingPolicy wanted = WantedPolicy(*workload, wishes);
    const auto stored = unclaimed.extract(wanted.meta().name());
    // A mistyped mode keeps what is there learning, and enrols nothing new.
    if (!stored && !wishes.mode) continue;
    BringInStep(std::move(wanted), stored ? stored.mapped().get() : nullptr, workload, plan);
  }
  for (const auto& [name, policy] : unclaimed) {
    if (policy->enrolled() && !policy->meta().deleting()) plan.remove.push_back(policy);
  }
  return plan;
}

v1::SizingPolicy EnrolledPolicy(const v1::Namespace& ns, const v1::Workload& workload) {
  Wishes wishes = Overridden(Overridden({}, ns.enrolment()), workload.enrolment());
  wishes.mode = v1::UPDATE_MODE_OFF;
  return WantedPolicy(workload, wishes);
}

}  // namespace snug::cluster_state
