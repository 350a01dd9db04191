#include "libs/promql/ownership.h"

#include <optional>
#include <regex>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/promql/pod_names.h"
#include "libs/workloads/owner_chain.h"

namespace snug::promql {
namespace {

using workloads::IsBuiltIn;
using workloads::IsOrIsNamedAfter;

std::string Show(const v1::ObjectRef& ref) {
  return absl::StrCat(workloads::QualifiedKind(ref), " ", ref.name());
}

absl::Status Unclear(const std::string& pod, const std::string& why) {
  return absl::FailedPreconditionError(absl::StrCat("cannot tell whose pod ", pod, " was: ", why));
}

// Something that names pods after itself.
struct Claimant {
  v1::ObjectRef ref;
  // It is the workload, or belongs to it.
  bool own = false;
  // Compiled when it is first needed.
  std::optional<std::regex> pattern;

  bool Matches(const std::string& pod) {
    if (!pattern) pattern.emplace(PodNamePattern(ref.kind(), ref.name()));
    return std::regex_match(pod, *pattern);
  }

  // Its claim needs no ReplicaSet or Job in between, which nobody has seen.
  bool IsDirectOwnerOf(const std::string& pod) const {
    return pod.size() == StemOf(ref.name()).size() + kRandomLength ||
           (workloads::FindKind("", ref.kind()) != nullptr &&
            !IsOrIsNamedAfter(ref, workloads::kDeployment) &&
            !IsOrIsNamedAfter(ref, workloads::kCronJob));
  }

  // Whether it would give that name to a ReplicaSet or a Job.
  bool MayHaveMade(const v1::ObjectRef& child) const {
    absl::string_view end = child.name();
    if (!absl::ConsumePrefix(&end, ref.name() + "-") || absl::StrContains(end, '-')) return false;
    if (Is(child, workloads::kReplicaSet))
      return Is(ref, workloads::kDeployment) || !IsBuiltIn(ref);
    return Is(child, workloads::kJob) && IsOrIsNamedAfter(ref, workloads::kCronJob) &&
           end.find_first_not_of("0123456789") == absl::string_view::npos;
  }
};

class Owners {
 public:
  Owners(const Workload& workload, const KnownCluster& cluster)
      : ref_(workloads::Ref(workload.kind, workload.name, workload.group)),
        knows_rivals_(cluster.IsKnown()) {
    for (const auto& each : cluster.workloads) known_[Show(workloads::RefOf(*each))] = each;
    Add(ref_);
    for (const auto& each : cluster.workloads) {
      Add(workloads::RefOf(*each));
      if (Is(workloads::RefOf(*each), workloads::kReplicaSet)) AddIfCustom(each->meta());
    }
  }

  // A custom controller is known only by what it owns.
  void AddIfCustom(const v1::ObjectMeta& owned) {
    if (owned.has_controller() && !IsBuiltIn(owned.controller())) Add(owned.controller());
  }

  bool OwnsLive(const v1::ObjectMeta& pod) const {
    return absl::c_any_of(workloads::OwnersOf(pod, std::bind_front(&Owners::Find, this)),
                          std::bind_front(workloads::IsSame, std::cref(ref_)));
  }

  absl::StatusOr<bool> OwnsByRecord(const std::string& pod,
                                    const RecordedOwners::mapped_type& owners) {
    std::set<bool> verdicts;
    for (const auto& [kind, name] : owners) {
      SNUG_ASSIGN_OR_RETURN(const bool own, OwnsRecorded(pod, workloads::Ref(kind, name)));
      verdicts.insert(own);
    }
    if (verdicts.size() > 1) return Unclear(pod, "kube_pod_owner gives it two owners");
    return verdicts.contains(true);
  }

  absl::StatusOr<bool> OwnsByName(const std::string& pod) {
    if (!knows_rivals_ && !absl::StartsWith(pod, ref_.name() + "-")) {
      return Unclear(pod,
                     "it has only the start of the workload's name, and Prometheus has no "
                     "kube_pod_owner of it");
    }
    std::vector<Claimant*> claims = NamedLike(pod);
    std::erase_if(claims, [&](Claimant* each) { return !each->Matches(pod); });
    const auto is_direct = [&](const Claimant* each) { return each->IsDirectOwnerOf(pod); };
    if (absl::c_any_of(claims, is_direct)) std::erase_if(claims, std::not_fn(is_direct));
    return Settle(pod, claims, ", and Prometheus has no kube_pod_owner of it");
  }

 private:
  std::shared_ptr<const v1::Workload> Find(const v1::ObjectRef& ref) const {
    const auto found = known_.find(Show(ref));
    return found == known_.end() ? nullptr : found->second;
  }

  bool IsOwn(const v1::ObjectRef& controller) const {
    v1::ObjectMeta pod;
    *pod.mutable_controller() = controller;
    return OwnsLive(pod);
  }

  void Add(const v1::ObjectRef& ref) {
    if (!apis::IsObjectName(ref.name())) return;
    std::vector<Claimant>& alike = by_stem_[StemOf(ref.name())];
    if (absl::c_none_of(alike, [&](const auto& each) { return workloads::IsSame(each.ref, ref); }))
      alike.push_back({.ref = ref, .own = IsOwn(ref)});
  }

  // Those whose stem the name begins with.
  std::vector<Claimant*> NamedLike(const std::string& name) {
    std::vector<Claimant*> found;
    for (size_t size = 1; size <= std::min(name.size(), kLongestStem); ++size) {
      const auto alike = by_stem_.find(name.substr(0, size));
      if (alike == by_stem_.end()) continue;
      for (Claimant& each : alike->second) found.push_back(&each);
    }
    return found;
  }

  absl::StatusOr<bool> OwnsRecorded(const std::string& pod, const v1::ObjectRef& owner) {
    // The record has no group.
    if ((owner.kind() == ref_.kind() && owner.name() == ref_.name()) || IsOwn(owner)) return true;
    if (Find(owner)) return false;
    std::vector<Claimant*> claims = NamedLike(owner.name());
    std::erase_if(claims, [&](const Claimant* each) { return !each->MayHaveMade(owner); });
    return Settle(pod, claims, absl::StrCat(", and ", Show(owner), " is gone"));
  }

  static absl::StatusOr<bool> Settle(const std::string& pod, const std::vector<Claimant*>& claims,
                                     const std::string& why_no_more) {
    const auto own = absl::c_find_if(claims, std::mem_fn(&Claimant::own));
    const auto rival = absl::c_find_if_not(claims, std::mem_fn(&Claimant::own));
    if (own == claims.end() || rival == claims.end()) return own != claims.end();
    return Unclear(pod, absl::StrCat("its name fits both ", Show((*own)->ref), " and ",
                                     Show((*rival)->ref), why_no_more));
  }

  const v1::ObjectRef ref_;
  const bool knows_rivals_;
  std::map<std::string, std::shared_ptr<const v1::Workload>> known_;
  std::map<std::string, std::vector<Claimant>> by_stem_;
};

}  // namespace

std::string CandidatePattern(const Workload& workload, const KnownCluster& cluster) {
  std::vector patterns = {PodNamePattern(workload.kind, workload.name)};
  std::vector matchers = {std::regex(patterns.front())};
  for (const auto& pod : cluster.pods) {
    const std::string& name = pod->meta().name();
    const auto matches = [&](const std::regex& each) { return std::regex_match(name, each); };
    if (absl::c_any_of(matchers, matches)) continue;
    // Such as the pod of a StatefulSet that an operator owns.
    const v1::ObjectRef& controller = pod->meta().controller();
    const std::string siblings = apis::IsObjectName(controller.name())
                                     ? PodNamePattern(controller.kind(), controller.name())
                                     : Literal(name);
    const bool named_after = matches(std::regex(siblings));
    patterns.push_back(named_after ? siblings : Literal(name));
    if (named_after) matchers.emplace_back(siblings);
  }
  return absl::StrJoin(patterns, "|");
}

absl::StatusOr<Attribution> Attribute(const std::set<std::string>& pods, const Workload& workload,
                                      const KnownCluster& cluster, const RecordedOwners& recorded) {
  Owners owners(workload, cluster);
  Attribution result;
  std::vector<std::string> gone;
  for (const std::string& pod : pods) {
    if (const auto live = cluster.LivePod({.ns = workload.ns, .name = pod})) {
      owners.AddIfCustom(live->meta());
      (owners.OwnsLive(live->meta()) ? result.own : result.others).push_back(pod);
    } else {
      (apis::IsObjectName(pod) ? gone : result.others).push_back(pod);
    }
  }
  for (const std::string& pod : gone) {
    const auto record = recorded.find(pod);
    SNUG_ASSIGN_OR_RETURN(const bool own, record == recorded.end()
                                              ? owners.OwnsByName(pod)
                                              : owners.OwnsByRecord(pod, record->second));
    (own ? result.own : result.others).push_back(pod);
  }
  return result;
}

}  // namespace snug::promql
