#include "libs/workloads/owner_chain.h"

#include <optional>
#include <tuple>

#include <absl/algorithm/container.h>

#include "libs/resources/selector.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/custom_owners.h"

namespace snug::workloads {
namespace {

// Owner references can form a cycle.
constexpr int kLongestChain = 8;

// Deployments name their ReplicaSets <name>-<pod-template-hash>, and CronJobs their Jobs
// <name>-<scheduled time in minutes>.
std::optional<v1::ObjectRef> OwnerByName(const v1::ObjectRef& child, const v1::ObjectMeta& pod,
                                         const WorkloadLookup& lookup) {
  const size_t dash = child.name().rfind('-');
  if (dash == std::string::npos) return std::nullopt;
  const std::string stem = child.name().substr(0, dash);
  const std::string suffix = child.name().substr(dash + 1);
  if (Is(child, kReplicaSet)) {
    const auto hash = pod.labels().find("pod-template-hash");
    if (hash != pod.labels().end() && hash->second == suffix) return Ref(kDeployment, stem);
  }
  if (Is(child, kJob) && suffix.find_first_not_of("0123456789") == std::string::npos) {
    // People also number their Jobs, so the CronJob has to exist.
    if (v1::ObjectRef cron_job = Ref(kCronJob, stem); lookup(cron_job)) return cron_job;
  }
  return std::nullopt;
}

bool HasOptedIn(const v1::Workload* workload, const v1::ObjectMeta& pod) {
  return workload != nullptr && workload->opted_in() && MeetsAll(pod, workload->policy_selector());
}

// From its top-most built-in controller, or else its custom one, down to its own. Nothing if the
// first does not select it.
std::vector<v1::ObjectRef> LowerLinks(const v1::ObjectMeta& pod, const WorkloadLookup& lookup,
                                      std::shared_ptr<const v1::Workload>& top) {
  std::vector links = {pod.controller()};
  while (std::ssize(links) <= kLongestChain) {
    top = lookup(links.front());
    std::optional<v1::ObjectRef> owner;
    if (!top) {
      owner = OwnerByName(links.front(), pod, lookup);
    } else if (IsBuiltIn(links.front()) && IsBuiltIn(top->meta().controller())) {
      owner = top->meta().controller();
    } else if (!top->selector().empty() && !Selects(*top, pod)) {
      break;
    }
    if (!owner) return links;
    links.insert(links.begin(), *std::move(owner));
  }
  return {};
}

}  // namespace

std::vector<v1::ObjectRef> OwnersOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup) {
  if (!pod.has_controller()) return {};
  std::vector owners = {pod.controller()};
  while (std::ssize(owners) <= kLongestChain + kMostCustomOwners) {
    const std::shared_ptr<const v1::Workload> workload = lookup(owners.back());
    if (workload && !workload->meta().has_controller()) break;
    std::optional<v1::ObjectRef> next =
        workload ? workload->meta().controller() : OwnerByName(owners.back(), pod, lookup);
    if (!next || IsAmong(*next, owners)) break;
    // A Deployment counts its own pods, and not those that they create.
    if (owners.back().kind() == apis::kPod.name && IsBuiltIn(*next)) break;
    owners.push_back(*std::move(next));
  }
  return owners;
}

std::vector<v1::ObjectRef> TargetsOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup) {
  if (!pod.has_controller()) return {};
  std::shared_ptr<const v1::Workload> last;
  std::vector<v1::ObjectRef> targets = LowerLinks(pod, lookup, last);
  if (targets.empty() || !last) return targets;
  for (const v1::ObjectRef& owner : CustomOwnersOf(last->meta(), lookup)) {
    last = lookup(owner);
    if ((!last || last->selector().empty() || Selects(*last, pod)) && !IsAmong(owner, targets))
      targets.push_back(owner);
  }
  if (!last) return targets;
  // Above a link that cannot be read, only a selector tells whose pod it is.
  for (const v1::ObjectRef& possible : last->possible_owners()) {
    const auto scale = lookup(possible);
    if (scale && Selects(*scale, pod) && !IsAmong(possible, targets)) targets.push_back(possible);
  }
  return targets;
}

v1::ObjectRef TopBuiltInOf(const v1::ObjectRef& workload, const WorkloadLookup& lookup) {
  const auto known = Is(workload, kReplicaSet) || Is(workload, kJob) ? lookup(workload) : nullptr;
  return known && IsBuiltIn(known->meta().controller()) ? known->meta().controller() : workload;
}

bool BelongsTo(const v1::ObjectMeta& pod, const v1::ObjectRef& workload,
               const WorkloadLookup& lookup) {
  return absl::c_any_of(TargetsOf(pod, lookup), std::bind_front(IsSame, std::cref(workload)));
}

bool Outranks(const v1::SizingPolicy& policy, const v1::SizingPolicy& other) {
  const auto rank = [](const v1::SizingPolicy& each) {
    return std::tuple(!IsOn(each), each.enrolled() == IsOn(each),
                      each.meta().created_unix_seconds(), each.meta().name());
  };
  return rank(policy) < rank(other);
}

std::shared_ptr<const v1::SizingPolicy> GoverningPolicy(const v1::ObjectMeta& pod,
                                                        const PolicyList& policies,
                                                        const WorkloadLookup& lookup) {
  if (policies.empty()) return nullptr;
  std::shared_ptr<const v1::SizingPolicy> best;
  for (const v1::ObjectRef& target : TargetsOf(pod, lookup)) {
    for (const auto& policy : policies) {
      if (!Targets(*policy, target) || (best && Outranks(*best, *policy)) ||
          IsKeptFrom(*policy, pod, lookup))
        continue;
      if (!policy->has_katalyst() || HasOptedIn(lookup(target).get(), pod)) best = policy;
    }
  }
  return best;
}

}  // namespace snug::workloads
