#include "services/watcher/owned_objects.h"

#include "libs/bus/messages.h"
#include "snug/v1/pod.pb.h"

namespace snug::watcher {
namespace {

using workloads::CustomReference;

std::optional<CustomReference> OwnerOf(const apis::Kind& kind, const std::string& encoded) {
  static_assert(int{v1::Pod::kMetaFieldNumber} == int{v1::Workload::kMetaFieldNumber});
  static const std::vector<int> kPath = {v1::Pod::kMetaFieldNumber,
                                         v1::ObjectMeta::kControllerApiVersionFieldNumber};
  // Most objects have no such owner, and need not be decoded.
  if (bus::TextAt(encoded, kPath).value_or("").empty()) return std::nullopt;
  if (kind.name == apis::kPod.name) {
    v1::Pod pod;
    if (!bus::Decode(encoded, pod) || pod.phase() == v1::POD_PHASE_FINISHED) return std::nullopt;
    return workloads::CustomControllerOf(pod.meta());
  }
  v1::Workload workload;
  if (!bus::Decode(encoded, workload)) return std::nullopt;
  return workloads::CustomControllerOf(workload.meta());
}

}  // namespace

bool OwnedObjects::Follows(const apis::Kind& kind) {
  return kind.name == apis::kPod.name || workloads::FindKind(kind.Group(), kind.name) != nullptr;
}

void OwnedObjects::Replace(const apis::Kind& kind,
                           const std::map<ObjectKey, std::string>& objects) {
  std::map<ObjectKey, CustomReference> owners;
  for (const auto& [key, encoded] : objects) {
    if (auto owner = OwnerOf(kind, encoded)) owners[key] = *std::move(owner);
  }
  const MutexLock lock(mutex_);
  Owned& owned = owned_[kind.Id()];
  for (const auto& [key, owner] : std::exchange(owned, {})) Remove(owner);
  for (const auto& [key, owner] : owners) {
    Add(owner);
    owned[key] = owner.Key();
  }
  if (listener_) listener_();
}

void OwnedObjects::Update(const apis::Kind& kind, const ObjectKey& key,
                          const std::optional<std::string>& object) {
  const std::optional<CustomReference> owner = object ? OwnerOf(kind, *object) : std::nullopt;
  const MutexLock lock(mutex_);
  Owned& owned = owned_[kind.Id()];
  // In this order, an owner that stays is never missing.
  bool changed = owner && Add(*owner);
  if (const auto before = owned.extract(key)) changed = Remove(before.mapped()) || changed;
  if (owner) owned[key] = owner->Key();
  if (changed && listener_) listener_();
}

std::optional<std::vector<CustomReference>> OwnedObjects::Owners() const {
  const MutexLock lock(mutex_);
  if (owned_.size() <= workloads::kKinds.size()) return std::nullopt;
  std::vector<CustomReference> owners;
  owners.reserve(owners_.size());
  for (const auto& [key, owner] : owners_) owners.push_back(owner.reference);
  return owners;
}

void OwnedObjects::OnChange(std::function<void()> listener) {
  const MutexLock lock(mutex_);
  listener_ = std::move(listener);
}

// References to one object may name several versions of its API, and the first is as good as any.
bool OwnedObjects::Add(const CustomReference& owner) {
  Owner& known = owners_[owner.Key()];
  if (known.owned++ > 0 && known.reference.uid == owner.uid) return false;
  known.reference = owner;
  return true;
}

bool OwnedObjects::Remove(const ObjectKey& owner) {
  return --owners_.at(owner).owned == 0 && owners_.erase(owner) > 0;
}

}  // namespace snug::watcher
