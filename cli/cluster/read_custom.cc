#include "cli/cluster/read_custom.h"

#include <map>
#include <set>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/workloads/custom_owners.h"
#include "libs/workloads/custom_reader.h"
#include "libs/workloads/custom_targets.h"

namespace snug::cli {
namespace {

using workloads::CustomReference;

template <typename Autoscaler>
CustomReference TargetOf(const Autoscaler& autoscaler) {
  return {.ns = autoscaler.meta().namespace_(),
          .ref = autoscaler.target(),
          .api_version = autoscaler.target_api_version()};
}

class CustomReader {
 public:
  CustomReader(Session& session, ClusterSnapshot& snapshot)
      : session_(session), snapshot_(snapshot), policies_(snapshot.view().policies()) {
    for (const auto& vpa : policies_.vpas().ListAll()) {
      for (const v1::Condition& condition : vpa->status().conditions()) {
        if (condition.type() == workloads::kOwnerUnreadable)
          hidden_.insert({vpa->meta().namespace_(), condition.message()});
      }
    }
  }

  void ReadAll() {
    for (const auto& pod : snapshot_.Pods()) {
      if (pod->phase() != v1::POD_PHASE_FINISHED) ReadOwnersOf(pod->meta());
    }
    for (const apis::Kind& kind : workloads::kKinds) {
      for (const auto& each : snapshot_.ListAll<v1::Workload>(kind)) ReadOwnersOf(each->meta());
    }
    std::set<ObjectKey> targets;
    for (const auto& vpa : policies_.vpas().ListAll()) {
      if (!workloads::IsCustom(vpa->target())) continue;
      targets.insert(TargetOf(*vpa).Key());
      if (const v1::Workload* target = Read(TargetOf(*vpa))) ReadOwnersOf(target->meta());
    }
    for (const auto& hpa : policies_.hpas().ListAll()) {
      if (workloads::MeasuresCustomTarget(*hpa)) ReadTargetOf(*hpa);
    }
    AddToSnapshot(targets);
    if (!forbidden_.empty()) {
      session_.Note(absl::StrCat("you may not get all ", absl::StrJoin(forbidden_, ", "),
                                 ", so their labels, pauses and owners are left out"));
    }
  }

 private:
  void ReadOwnersOf(const v1::ObjectMeta& owned) {
    const v1::ObjectMeta* link = &owned;
    for (int depth = 0; depth < workloads::kMostCustomOwners; ++depth) {
      const std::optional<CustomReference> reference = workloads::CustomControllerOf(*link);
      if (!reference) return;
      owners_.insert(reference->Key());
      const v1::Workload* owner = Read(*reference);
      if (owner == nullptr) return;
      link = &owner->meta();
    }
  }

  // As in the services, an HPA whose target cannot be read counts for more pods, not for fewer.
  void ReadTargetOf(const v1::HorizontalScaler& hpa) {
    const v1::Workload* target = Read(TargetOf(hpa));
    if (target != nullptr && !target->selector().empty()) return;
    const bool has_problem = target != nullptr && !target->meta().problem().empty();
    session_.Note(absl::StrCat(
        "HorizontalPodAutoscaler ", KeyOf(hpa.meta()).ToString(),
        " counts for every pod in its namespace whose custom owners are not all known, as its "
        "target cannot be read: ",
        has_problem ? target->meta().problem() : "its scale subresource gives no selector"));
  }

  // Null if the API server has not answered.
  const v1::Workload* Read(const CustomReference& wanted) {
    const auto [at, is_new] = read_.try_emplace(wanted.Key());
    if (!is_new) return at->second ? &*at->second : nullptr;
    session_.terminal().Progress("Reading custom owners");
    // The user may see more than the services do, and would then be told of another workload.
    const bool is_hidden = hidden_.contains({wanted.ns, workloads::UnreadableMessage(wanted.ref)});
    const auto metadata = [&](const std::string& path) -> absl::StatusOr<JsonDocument> {
      if (is_hidden) return absl::PermissionDeniedError("the watcher may not read it");
      return session_.Send({.path = path, .only_metadata = true});
    };
    absl::StatusOr<v1::Workload> workload = workloads::ReadCustom(
        wanted, {.resources = std::bind_front(&CustomReader::Resources, this),
                 .metadata = metadata,
                 .scale = [&](const std::string& path) { return session_.Send({.path = path}); }});
    if (!workloads::IsAnswer(workload.status())) {
      session_.Note(
          absl::StrCat(wanted.Key().ToString(), " cannot be read: ", workload.status().message()));
      return nullptr;
    }
    at->second =
        workload.ok() ? *std::move(workload) : workloads::Missing(wanted, workload.status());
    if (at->second->forbidden() && !is_hidden)
      forbidden_.insert(absl::StrCat(wanted.ref.kind(), ".", wanted.ref.group()));
    return &*at->second;
  }

  absl::StatusOr<JsonDocument> Resources(const apis::Kind& kind) {
    const auto [group, is_new] = groups_.try_emplace(kind.GroupPath());
    if (is_new) group->second = session_.GetIfExists(group->first);
    return group->second;
  }

  void AddToSnapshot(const std::set<ObjectKey>& targets) {
    std::map<std::string, std::vector<v1::ObjectRef>> possible;
    for (const auto& [key, workload] : read_) {
      if (workload && targets.contains(key) && !owners_.contains(key))
        workloads::AddIfPossibleOwner(*workload, possible[key.ns]);
    }
    for (auto& [key, workload] : read_) {
      if (!workload) continue;
      if (workload->forbidden() && owners_.contains(key))
        workload->mutable_possible_owners()->Add(possible[key.ns].begin(), possible[key.ns].end());
      snapshot_.AddCustom(*std::move(workload));
    }
  }

  Session& session_;
  ClusterSnapshot& snapshot_;
  const cluster_state::PolicyView& policies_;
  // By namespace, what the VPAs say that the watcher may not read.
  std::set<std::pair<std::string, std::string>> hidden_;
  std::set<std::string> forbidden_;
  std::set<ObjectKey> owners_;
  std::map<ObjectKey, std::optional<v1::Workload>> read_;
  // What the API server serves, by the path of the group.
  std::map<std::string, absl::StatusOr<JsonDocument>> groups_;
};

}  // namespace

void ReadCustomWorkloads(Session& session, ClusterSnapshot& snapshot) {
  CustomReader(session, snapshot).ReadAll();
}

absl::StatusOr<std::string> PathOfCustom(Session& session, const CustomReference& wanted) {
  return PathOf(wanted, {.resources = [&](const apis::Kind& kind) {
                  return session.Send({.path = kind.GroupPath()});
                }});
}

}  // namespace snug::cli
