#include "services/recommender/history/group_histories.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/apis/enrolment.h"
#include "libs/base/status.h"

namespace snug::recommender {
namespace {

using cluster_state::GroupTarget;

// A DaemonSet has a group for each node, so these are saved less often than a workload's.
constexpr int64_t kLeastHoursBetweenSaves = 6;

forecast::Settings ForGroups(forecast::Settings flags) {
  flags.hours_between_saves = std::max(flags.hours_between_saves, kLeastHoursBetweenSaves);
  return flags;
}

WorkloadKey WorkloadOf(WorkloadKey group) {
  group.name = GroupTarget::Parse(group.name).workload;
  return group;
}

// Nothing reads any other thin history, so a node that lasts less than a day costs no write.
bool IsRead(const WorkloadKey& group, const Learner& learner, absl::Time now) {
  return !learner.IsAllThin(now) || GroupTarget::Parse(group.name).IsOfTemplate();
}

// Or each crash on the first day would begin that day again.
bool IsWorthSaving(const WorkloadKey& group, const Learner& learner, absl::Time now) {
  return IsRead(group, learner, now) || (GroupTarget::Parse(group.name).Node().empty() &&
                                         learner.HoursSampled() >= kLeastHoursBetweenSaves);
}

}  // namespace

GroupHistories::GroupHistories(const runtime::Environment& environment,
                               const forecast::Settings& flags,
                               const cluster_state::PolicyView& view, HistoryStore& store)
    : environment_(environment),
      flags_(ForGroups(flags)),
      view_(view),
      store_(store),
      nodes_(environment.source.AddWhole<v1::Node>(apis::kNode.Id())) {}

Histories::List GroupHistories::Of(const v1::Pod& pod, History& workload) {
  if (flags_.model != forecast::Model::kSnug) return {};
  const std::optional<Learner::Rules> rules = workload.With([&](const Learner& learner) {
    return workload.has_unlike_pods || cluster_state::MayHaveGroups(pod.meta(), learner.size_by())
               ? std::optional(learner.rules())
               : std::nullopt;
  });
  if (!rules || rules->policy->has_katalyst()) return {};
  std::vector<std::string> names = NamedBy(rules->limit_settings.size_by, pod);
  if (std::string name = workload.has_unlike_pods ? cluster_state::TemplateGroupOf(pod) : "";
      !name.empty())
    names.push_back(std::move(name));
  Histories::List groups;
  for (const std::string& name : names) {
    groups.push_back(histories_.FindOrAdd(WorkloadKey::Of(
        workload.key().ns, cluster_state::TargetOfGroup(workload.key().ToRef(), name))));
    groups.back()->With([&](Learner& learner) {
      learner.Follow(rules->policy);
      learner.Heed(rules->record, rules->limit_settings);
    });
  }
  return groups;
}

std::vector<std::string> GroupHistories::NamedBy(const std::string& size_by,
                                                 const v1::Pod& pod) const {
  return cluster_state::GroupsOf(
      pod, size_by, [this](const std::string& name) { return nodes_.Find({.name = name}); });
}

std::set<std::string> GroupHistories::NoteTemplates(History& workload, const PodList& pods) const {
  std::set<std::string> templates;
  if (flags_.model != forecast::Model::kSnug || workloads::IsBuiltIn(workload.key().ToRef()) ||
      workload.With([](const Learner& each) { return each.size_by() == apis::kByWorkload; })) {
    workload.has_unlike_pods = false;
    return templates;
  }
  for (const auto& pod : pods) templates.insert(cluster_state::TemplateGroupOf(*pod));
  templates.erase("");
  // All pods of one role may be gone for a moment.
  for (const auto& group : histories_.GroupsOf(workload.key())) {
    if (const auto target = GroupTarget::Parse(group->key().name); target.IsOfTemplate())
      templates.insert(target.group);
  }
  workload.has_unlike_pods = templates.size() > 1;
  return templates;
}

std::string GroupHistories::WhyNoGroups(History& workload, const PodList& pods) const {
  const std::string size_by = workload.With([](const Learner& each) { return each.size_by(); });
  if (size_by.empty() || size_by == apis::kByWorkload) return "";
  if (flags_.model != forecast::Model::kSnug) return "snug.dev/size-by needs Snug's own model";
  // A label may be that of a node, which a pod has yet to get.
  const auto has_node = [](const auto& pod) { return !pod->node_name().empty(); };
  const auto has_group = [&](const auto& pod) { return !NamedBy(size_by, *pod).empty(); };
  if (std::ranges::none_of(pods, has_node) || std::ranges::any_of(pods, has_group)) return "";
  return size_by == apis::kByOrdinal
             ? "snug.dev/size-by is ordinal, but no pod's name ends in a number"
             : absl::StrCat("snug.dev/size-by names the label ", size_by,
                            ", which no pod has, nor its node");
}

absl::Status GroupHistories::Sync(History& workload, const PodList& pods,
                                  const std::stop_token& stop) {
  std::map<WorkloadKey, PodList> members;
  for (const auto& pod : pods) {
    for (const auto& group : Of(*pod, workload)) members[group->key()].push_back(pod);
  }
  absl::Status status;
  for (const auto& group : histories_.GroupsOf(workload.key())) {
    if (stop.stop_requested()) break;
    if (const auto found = members.find(group->key()); found != members.end()) {
      status.Update(SyncGroup(*group, found->second, stop));
      continue;
    }
    // A pod that is being replaced leaves its group empty for a moment.
    const absl::Time last = group->With(std::mem_fn(&Learner::LastSample));
    if (environment_.clock.Now() - last > std::max(flags_.hour, absl::Minutes(1)))
      Retire(*group, stop);
  }
  return status;
}

absl::Status GroupHistories::SyncGroup(History& group, const PodList& pods,
                                       const std::stop_token& stop) {
  HistoryStore::Checkpoints none;
  SNUG_RETURN_IF_ERROR(store_.Load(group, {}, view_, none, stop));
  const absl::Status status = store_.Review(group, stop);
  const bool save = group.With([&](Learner& learner) {
    const absl::Time now = environment_.clock.Now();
    learner.Refresh(pods, now);
    return IsWorthSaving(group.key(), learner, now) && learner.IsSaveDue(now);
  });
  if (save) store_.Save(group, stop);
  return status;
}

void GroupHistories::Retire(History& group, const std::stop_token& stop) {
  if (!group.With([&](const Learner& each) { return each.IsAllThin(environment_.clock.Now()); }))
    store_.Retire(group, stop);
  if (!stop.stop_requested()) histories_.Remove(group.key());
}

void GroupHistories::RetireAllBut(const std::string& ns, const std::set<WorkloadKey>& served,
                                  const std::stop_token& stop) {
  for (const auto& group : histories_.In(ns)) {
    if (!served.contains(WorkloadOf(group->key()))) Retire(*group, stop);
  }
}

std::set<WorkloadKey> GroupHistories::WithNews(const std::string& ns) {
  const absl::Time now = environment_.clock.Now();
  std::set<WorkloadKey> workloads;
  for (const auto& group : histories_.In(ns)) {
    if (group->With([&](Learner& learner) {
          return learner.HasNews(now) &&
                 (!learner.IsLoaded() || IsWorthSaving(group->key(), learner, now));
        }))
      workloads.insert(WorkloadOf(group->key()));
  }
  return workloads;
}

Histories::List GroupHistories::Leave(bus::Partitions partitions) {
  Histories::List leaving;
  for (const auto& group : histories_.In("")) {
    if (!partitions.test(bus::PartitionOf(group->key().ns))) continue;
    histories_.Remove(group->key());
    if (group->With(std::mem_fn(&Learner::IsLoaded))) leaving.push_back(group);
  }
  return leaving;
}

}  // namespace snug::recommender
