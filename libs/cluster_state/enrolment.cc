#include "libs/cluster_state/enrolment.h"

#include <map>
#include <set>
#include <tuple>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/util/message_differencer.h>

#include "libs/apis/enrolled_name.h"
#include "libs/apis/enrolment.h"
#include "libs/apis/limit_settings.h"
#include "libs/apis/mistakes.h"
#include "libs/base/spelling.h"
#include "libs/base/status.h"
#include "libs/forecast/settings.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/observed.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/stored_names.h"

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
  return Invalid("\"", text, "\" is not recommend, initial, in-place, auto or off",
                 DidYouMean(text, {"recommend", "initial", "in-place", "auto", "off"}));
}

// A unit that is left out would give each container a whole node, or no minimum at all.
absl::Status CheckUnit(absl::string_view text, const Quantity& least, Resource resource) {
  constexpr int64_t kLeastSuspectCores = 10;
  const absl::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  if (resource == Resource::kMemory && least.Units() < int64_t{1} << 20)
    return Invalid("\"", text, "\" is less than 1Mi; did you mean ", number, "Mi?");
  if (resource == Resource::kCpu && !absl::EndsWith(text, "m") &&
      least.Units() >= kLeastSuspectCores) {
    return Invalid("\"", text, "\" means ", least.Units(), " cores; did you mean ", number,
                   "m? If not, write ", least.Millis(), "m");
  }
  return absl::OkStatus();
}

absl::Status ReadMinimum(const std::string& text, Resource resource, Wishes& wishes) {
  SNUG_ASSIGN_OR_RETURN(const std::optional<Quantity> least, apis::ParseAmount(text));
  if (least) SNUG_RETURN_IF_ERROR(CheckUnit(absl::StripAsciiWhitespace(text), *least, resource));
  Set(*wishes.for_all.mutable_min_allowed(), NameOf(resource), least);
  return absl::OkStatus();
}

absl::Status ReadLimits(const std::string& text, Wishes& wishes) {
  wishes.limit_rule =
      text == apis::kProportional ? v1::LIMIT_RULE_PROPORTIONAL : v1::LIMIT_RULE_RAISE_ONLY;
  wishes.for_all.set_leaves_limits(text == "unchanged");
  if (text == apis::kRaiseOnly || text == apis::kProportional || text == "unchanged")
    return absl::OkStatus();
  return Invalid("\"", text, "\" is not raise-only, proportional or unchanged",
                 DidYouMean(text, {apis::kRaiseOnly, apis::kProportional, "unchanged"}));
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
  if (const absl::Status status = forecast::ParseProfile(text).status(); !status.ok())
    return Invalid(status.message(), DidYouMean(text, apis::ProfileNames()));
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

std::string FaultMessage(const std::string& key, const absl::Status& status) {
  const absl::string_view why = status.message();
  return absl::StrCat(key, ": ", why, absl::EndsWith(why, "?") ? " No" : "; no",
                      " pod is changed until that is mended");
}

void AddMistakes(const google::protobuf::RepeatedPtrField<std::string>& mistakes,
                 const std::shared_ptr<const v1::Workload>& workload, EnrolmentPlan& plan) {
  for (const std::string& mistake : mistakes)
    plan.faults.push_back({workload, "BadAnnotation", mistake});
}

// Only of the object's own annotations, so that a namespace's fault is told once.
void AddFaults(const Wishes& wishes, const apis::EnrolmentAnnotations& own,
               const std::shared_ptr<const v1::Workload>& workload, EnrolmentPlan& plan) {
  for (const auto& [key, status] : wishes.unreadable) {
    const bool own_minimum =
        own.contains(apis::kMinCpuAnnotation) || own.contains(apis::kMinMemoryAnnotation);
    if (!own.contains(key) && !(own_minimum && absl::IsOutOfRange(status))) continue;
    plan.faults.push_back({workload, key == apis::kModeLabel ? "UnknownMode" : "BadAnnotation",
                           FaultMessage(key, status)});
  }
}

v1::SizingPolicy WantedPolicy(const v1::Workload& workload, const Wishes& wishes) {
  v1::SizingPolicy policy;
  *policy.mutable_target() = workloads::RefOf(workload);
  policy.mutable_meta()->set_namespace_(workload.meta().namespace_());
  policy.mutable_meta()->set_name(apis::EnrolledVpaName(policy.target()));
  const apis::Kind* kind = workloads::FindKind(policy.target());
  policy.set_target_api_version(kind == nullptr ? workload.api_version()
                                                : std::string(kind->api_version));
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
  stored.clear_mistakes();
  return google::protobuf::util::MessageDifferencer::Equals(stored, wanted);
}

// A ReplicaSet under a custom controller lasts for one rollout.
bool CanBeEnrolled(const v1::Workload& workload, const workloads::WorkloadLookup& lookup) {
  const v1::ObjectMeta& meta = workload.meta();
  const v1::ObjectRef ref = workloads::RefOf(workload);
  if (meta.deleting() || !meta.problem().empty()) return false;
  if (!workloads::IsBuiltIn(ref))
    return workloads::IsSame(workloads::WorkloadAtOrAbove(ref, lookup), ref);
  return !workloads::IsBuiltIn(meta.controller()) &&
         !(Is(ref, workloads::kReplicaSet) && meta.has_controller());
}

// An owner for each run of a pipeline would leave a history for each, and never learn enough to
// change a pod. Its pods run to completion, or else its kind has left many histories already.
bool Stays(const v1::Workload& owner, const PodList& pods, const OwnerFacts& facts) {
  constexpr int64_t kMostHistoriesLeft = 20;
  const auto is_old = [&](const v1::ObjectMeta& meta) {
    return meta.created_unix_seconds() != 0 &&
           facts.now - absl::FromUnixSeconds(meta.created_unix_seconds()) >= facts.day;
  };
  if (absl::c_any_of(pods, [&](const auto& pod) { return is_old(pod->meta()); })) return true;
  return absl::c_any_of(pods, [](const auto& pod) { return !pod->runs_to_completion(); }) &&
         (is_old(owner.meta()) || facts.histories_left(owner.kind()) < kMostHistoriesLeft);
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

// The enrolment of one namespace.
class Planner {
 public:
  Planner(const v1::Namespace& ns, const PolicyList& policies, const OwnerFacts& facts)
      : facts_(facts), of_namespace_(Overridden({}, ns.enrolment())) {
    for (const auto& policy : policies) {
      if (!policy->has_katalyst()) unclaimed_[policy->meta().name()] = policy;
      // A malformed one may be on, and may leave containers out.
      if (!policy->enrolled() && (IsOn(*policy) || !policy->meta().problem().empty()))
        others_[policy->target().name()].push_back(policy);
      for (const std::string& mistake : policy->mistakes())
        plan_.faults.push_back({.reason = "BadAnnotation", .message = mistake, .vpa = policy});
    }
    AddFaults(of_namespace_, ns.enrolment(), nullptr, plan_);
    AddMistakes(ns.mistakes(), nullptr, plan_);
  }
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  EnrolmentPlan Plan(const ObjectList<v1::Workload>& all) && {
    for (const auto& workload : all)
      known_[workloads::ScaleName(workloads::RefOf(*workload))] = workload;
    for (const auto& workload : all) {
      // A workload's faults may be those of an owner that is no workload itself.
      const bool is_workload = CanBeEnrolled(*workload, lookup_);
      if (!is_workload && workloads::IsBuiltIn(workloads::RefOf(*workload))) continue;
      const Wishes wishes =
          Overridden(of_namespace_, workloads::WithInherited(workload, lookup_)->enrolment());
      AddFaults(wishes, workload->enrolment(), workload, plan_);
      AddMistakes(workload->mistakes(), workload, plan_);
      if (is_workload) Enrol(workload, wishes);
    }
    for (const auto& [name, policy] : unclaimed_) {
      if (policy->enrolled() && !policy->meta().deleting() && !IsYetToBeRead(policy->target()))
        plan_.remove.push_back(policy);
    }
    return std::move(plan_);
  }

 private:
  bool IsYetToBeRead(const v1::ObjectRef& ref) const {
    return workloads::IsCustom(ref) && !lookup_(ref);
  }

  bool IsGovernedByOthers(const v1::ObjectRef& ref) const {
    const auto found = others_.find(ref.name());
    return found != others_.end() && absl::c_any_of(found->second, [&](const auto& policy) {
             return workloads::Targets(*policy, ref);
           });
  }

  // Custom workloads may differ only in their group. Each keeps the name that it has.
  std::string NameFor(const v1::ObjectRef& ref) const {
    std::string usual = apis::EnrolledVpaName(ref);
    if (workloads::IsBuiltIn(ref)) return usual;
    const std::string longer = apis::EnrolledVpaNameWithGroup(ref);
    const auto stored = unclaimed_.find(usual);
    const bool is_taken =
        claimed_.contains(usual) || (stored != unclaimed_.end() && stored->second->enrolled() &&
                                     !workloads::Targets(*stored->second, ref));
    return is_taken || !workloads::MayShareName(ref) || unclaimed_.contains(longer) ? longer
                                                                                    : usual;
  }

  // A VPA outlasts the pods of a custom owner, as its record goes with it.
  bool NeedsVpa(const v1::Workload& owner, bool has_one) {
    if (!facts_.pods_under || (has_one && others_.empty())) return true;
    const v1::ObjectRef ref = workloads::RefOf(owner);
    PodList pods = facts_.pods_under(ref);
    std::erase_if(pods, [&](const auto& pod) {
      const std::optional<v1::ObjectRef> its = workloads::WorkloadOf(pod->meta(), lookup_);
      return !rollout::IsAlive(*pod) || !its || !workloads::IsSame(*its, ref);
    });
    const size_t governed = std::erase_if(pods, [&](const auto& pod) {
      return absl::c_any_of(workloads::TargetsOf(pod->meta(), lookup_),
                            std::bind_front(&Planner::IsGovernedByOthers, this));
    });
    if (governed > 0 && pods.empty()) return false;
    if (has_one || Stays(owner, pods, facts_)) return true;
    plan_.awaits_pods = true;
    return false;
  }

  void Enrol(const std::shared_ptr<const v1::Workload>& workload, const Wishes& wishes) {
    const v1::ObjectRef ref = workloads::RefOf(*workload);
    const std::vector<v1::ObjectRef> owners = workloads::CustomOwnersOf(workload->meta(), lookup_);
    if (IsGovernedByOthers(ref) ||
        absl::c_any_of(owners, std::bind_front(&Planner::IsGovernedByOthers, this)))
      return;
    const std::string name = NameFor(ref);
    const bool opts_out = workloads::IsBuiltIn(ref) &&
                          workload->enrolment().contains(apis::kModeLabel) && !wishes.mode;
    // That owner may have opted out, or may be all that has opted in.
    if (!owners.empty() && IsYetToBeRead(owners.back()) && !opts_out) {
      claimed_.insert(name);
      unclaimed_.erase(name);
      return;
    }
    const bool has_one = unclaimed_.contains(name);
    // A mistyped mode keeps what is there learning, and enrols nothing new.
    const bool is_mistyped = has_one && wishes.unreadable.contains(apis::kModeLabel);
    if (!wishes.mode && !is_mistyped) return;
    if (!workloads::IsBuiltIn(ref) && !NeedsVpa(*workload, has_one)) return;

    v1::SizingPolicy wanted = WantedPolicy(*workload, wishes);
    wanted.mutable_meta()->set_name(name);
    claimed_.insert(name);
    const auto stored = unclaimed_.extract(name);
    BringInStep(std::move(wanted), stored ? stored.mapped().get() : nullptr, workload, plan_);
  }

  const OwnerFacts& facts_;
  const Wishes of_namespace_;
  std::map<std::string, std::shared_ptr<const v1::Workload>> known_;
  const workloads::WorkloadLookup lookup_ = [this](const v1::ObjectRef& ref) {
    const auto found = known_.find(workloads::ScaleName(ref));
    return found == known_.end() ? nullptr : found->second;
  };
  // The VPAs by their own name, and the policies of others by the name of their target.
  std::map<std::string, std::shared_ptr<const v1::SizingPolicy>> unclaimed_;
  std::map<std::string, PolicyList> others_;
  std::set<std::string> claimed_;
  EnrolmentPlan plan_;
};

}  // namespace

EnrolmentPlan PlanEnrolment(const v1::Namespace& ns, const ObjectList<v1::Workload>& workloads,
                            const PolicyList& policies, const OwnerFacts& facts) {
  return Planner(ns, policies, facts).Plan(workloads);
}

std::vector<std::string> UnreadableValues(const apis::EnrolmentAnnotations& annotations) {
  std::vector<std::string> faults;
  for (const auto& [key, status] : Overridden({}, annotations).unreadable)
    faults.push_back(FaultMessage(key, status));
  return faults;
}

v1::SizingPolicy EnrolledPolicy(const v1::Namespace& ns, const v1::Workload& workload) {
  Wishes wishes = Overridden(Overridden({}, ns.enrolment()), workload.enrolment());
  wishes.mode = v1::UPDATE_MODE_OFF;
  return WantedPolicy(workload, wishes);
}

}  // namespace snug::cluster_state
