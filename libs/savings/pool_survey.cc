#include "libs/savings/pool_survey.h"

#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/placement.h"
#include "libs/savings/pod_survey.h"

namespace snug::savings {
namespace {

void SetSizes(const v1::SizesToMove& sizes, PlacedPod& pod) {
  pod.requests = {sizes.cores(), sizes.bytes()};
  pod.replacement = {sizes.replacement_cores(), sizes.replacement_bytes()};
}

// Returns whether that changes any size.
bool KeepPromises(std::vector<LoadedNode>& nodes) {
  bool changes = false;
  for (LoadedNode& node : nodes) {
    for (PlacedPod& pod : node.pods) {
      if (!pod.own->has_after()) continue;
      SetSizes(pod.own->after(), pod);
      changes = true;
    }
  }
  return changes;
}

}  // namespace

void PoolSurvey::AddPods(v1::PodsAlike pods) {
  PodNeeds needs = NeedsOf(pods.shared());
  // Clearing them would keep their memory.
  if (!needs.rules.empty())
    google::protobuf::RepeatedPtrField<v1::PodTerm>().Swap(
        pods.mutable_shared()->mutable_needs()->mutable_terms());
  groups_.push_back({std::move(pods), std::move(needs)});
}

void PoolSurvey::AddDisruptionBudget(Json object) {
  const Json selector = object["spec"]["selector"];
  if (!selector) return;
  Budget budget{.name = object["metadata"]["name"].String(),
                .allows_disruption = object["status"]["disruptionsAllowed"].Int() > 0};
  apis::RequireLabels(selector["matchLabels"], budget.selector);
  apis::RequireExpressions(selector["matchExpressions"], budget.selector);
  budgets_.emplace(object["metadata"]["namespace"].String(), std::move(budget));
}

void PoolSurvey::AddPersistentVolume(Json object) {
  // A released volume still names the claim that it once had.
  const Json claim = object["spec"]["claimRef"];
  if (object["status"]["phase"].Text() == "Bound")
    volumes_.emplace(ObjectKey{claim["namespace"].String(), claim["name"].String()}, object);
}

// As Cluster Autoscaler sees it, with its default flags.
std::string PoolSurvey::WhyNotEvicted(const v1::Pod& pod) const {
  constexpr std::array kReplicating{"ReplicaSet", "StatefulSet", "Job", "ReplicationController"};
  if (!pod.do_not_disrupt().empty()) return "it is marked " + pod.do_not_disrupt();
  const Budget* its_budget = nullptr;
  const auto [first, last] = budgets_.equal_range(pod.meta().namespace_());
  for (const auto& [ns, budget] : std::ranges::subrange(first, last)) {
    if (!MeetsAll(pod.meta(), budget.selector)) continue;
    if (!budget.allows_disruption)
      return "PodDisruptionBudget " + budget.name + " allows no disruption";
    if (its_budget != nullptr) {
      return absl::StrCat("the API server evicts no pod that has two PodDisruptionBudgets: ",
                          its_budget->name, " and ", budget.name);
    }
    its_budget = &budget;
  }
  if (pod.needs().is_safe_to_evict()) return "";
  if (!pod.meta().has_controller()) return "no controller would replace it";
  if (const std::string& kind = pod.meta().controller().kind();
      !absl::c_linear_search(kReplicating, kind))
    return "Cluster Autoscaler does not count on its " + kind + " to replace it";
  if (pod.needs().has_local_storage()) return "it has a hostPath or emptyDir volume";
  return pod.meta().namespace_() == "kube-system" && its_budget == nullptr
             ? "it is in kube-system, and has no PodDisruptionBudget"
             : "";
}

std::string PoolSurvey::WhyStays(const v1::PodsAlike& alike) const {
  const v1::Pod& pod = alike.shared();
  if (std::string why = WhyNotEvicted(pod); !why.empty()) return why;
  if (alike.are_pinned()) return "its template has a nodeName";
  if (IsTooLargeToJudge(pod))
    return "its labels or its rules for the scheduler are too large for Snug to judge";
  if (pod.needs().has_resource_claim())
    return "it is not known which other nodes could meet its ResourceClaim";
  for (const std::string& claim : pod.needs().volume_claims()) {
    if (!volumes_.contains({pod.meta().namespace_(), claim}))
      return "it is not known where the volume of its claim " + claim + " can be used";
  }
  return "";
}

std::string PoolSurvey::WhyNoNewVolume(const v1::Pod& shared, const std::string& name) const {
  for (const std::string& each : shared.needs().ephemeral_volumes()) {
    const std::string claim = absl::StrCat(name, "-", each);
    const auto volume = volumes_.find({shared.meta().namespace_(), claim});
    if (volume == volumes_.end() || !volume->second.is_made_on_demand())
      return "it is not known whether a new pod would find a volume like that of its claim " +
             claim;
  }
  return "";
}

PlacedPod PoolSurvey::Placed(const Group& group) const {
  const v1::Pod& pod = group.alike.shared();
  PlacedPod placed{.pod = &pod,
                   .needs = &group.needs,
                   .other_requests = FromProto(group.alike.other_requests()),
                   .is_daemon = IsDaemon(pod.meta())};
  if (placed.is_daemon) return placed;
  placed.why_stays = WhyStays(group.alike);
  if (group.alike.has_next_placement()) placed.next_placement = &group.alike.next_placement();
  for (const std::string& claim : pod.needs().volume_claims()) {
    if (const auto volume = volumes_.find({pod.meta().namespace_(), claim});
        volume != volumes_.end())
      placed.volumes.push_back(&volume->second);
  }
  return placed;
}

std::vector<PoolOutlook> PoolSurvey::Pools(const ObjectList<v1::Node>& nodes,
                                           const ObjectList<v1::Namespace>& namespaces,
                                           const std::stop_token& stop) const {
  std::map<absl::string_view, const v1::ObjectMeta*> labels;
  for (const auto& ns : namespaces) labels[ns->meta().name()] = &ns->meta();
  std::map<absl::string_view, std::vector<PlacedPod>> by_node;
  for (const Group& group : groups_) {
    PlacedPod like = Placed(group);
    if (const auto found = labels.find(like.pod->meta().namespace_()); found != labels.end())
      like.its_namespace = found->second;
    for (const v1::SurveyedPod& each : group.alike.pods()) {
      PlacedPod& placed = by_node[each.node_name()].emplace_back(like);
      placed.own = &each;
      SetSizes(each.now(), placed);
      if (placed.why_stays.empty()) placed.why_stays = WhyNoNewVolume(*like.pod, each.name());
    }
  }
  std::vector<LoadedNode> loaded;
  for (const auto& node : nodes) {
    std::vector<PlacedPod>& pods = by_node[node->meta().name()];
    // The result must not depend on the order in which they were added.
    std::ranges::sort(pods, {}, [](const PlacedPod& pod) {
      return std::tie(pod.pod->meta().namespace_(), pod.own->name());
    });
    pods.shrink_to_fit();
    loaded.push_back({node, std::move(pods),
                      node->kept_by().empty() ? "" : "the node is marked " + node->kept_by()});
  }
  std::vector<NodePool> now = PoolsOf(loaded, stop);
  std::vector<NodePool> after = KeepPromises(loaded) ? PoolsOf(loaded, stop) : now;
  std::vector<PoolOutlook> pools;
  pools.reserve(now.size());
  for (size_t i = 0; i < now.size(); ++i) pools.push_back({std::move(now[i]), std::move(after[i])});
  return pools;
}

}  // namespace snug::savings
