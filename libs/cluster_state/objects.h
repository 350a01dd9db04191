#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "libs/base/links.h"
#include "libs/base/mutex.h"
#include "libs/base/object_key.h"

// What the planner sees of a cluster. The services fill these views from the bus, and the CLI from
// a listing, so all of them plan alike. Such a `Source` has the `Add` and `AddWhole` of
// bus::Mirrors, and must outlive the view.
namespace snug::cluster_state {

using OnChange = std::function<void(const ObjectKey&)>;

// A read-only handle to the objects of one kind, wherever they are kept.
template <typename T>
class Objects {
 public:
  using Pointer = std::shared_ptr<const T>;

  template <typename Handle>
  explicit Objects(const Handle& handle)
      : find_([handle](const ObjectKey& key) { return handle.Find(key); }),
        list_([handle](const std::string& ns) { return handle.List(ns); }),
        list_all_([handle] { return handle.ListAll(); }),
        keys_([handle](const std::string& ns) { return handle.Keys(ns); }),
        all_keys_([handle] { return handle.AllKeys(); }),
        linked_([handle](const std::string& ns, const Links& links) {
          return handle.KeysLinkedTo(ns, links);
        }) {}

  // Null if there is none.
  Pointer Find(const ObjectKey& key) const { return find_(key); }
  // In order of namespace and name.
  std::vector<Pointer> List(const std::string& ns) const { return list_(ns); }
  std::vector<Pointer> ListAll() const { return list_all_(); }
  // A source may have to decode each object that it gives, and needs none of that for keys.
  std::vector<ObjectKey> Keys(const std::string& ns) const { return keys_(ns); }
  std::vector<ObjectKey> AllKeys() const { return all_keys_(); }
  std::vector<ObjectKey> KeysLinkedTo(const std::string& ns, const Links& links) const {
    return linked_(ns, links);
  }
  // Those that target, or are controlled by, something of that name.
  std::vector<Pointer> LinkedTo(const std::string& ns, const std::string& name) const {
    std::vector<Pointer> objects;
    for (const ObjectKey& key : KeysLinkedTo(ns, Links::Exactly(name))) {
      if (Pointer object = Find(key)) objects.push_back(std::move(object));
    }
    return objects;
  }

 private:
  std::function<Pointer(const ObjectKey&)> find_;
  std::function<std::vector<Pointer>(const std::string&)> list_;
  std::function<std::vector<Pointer>()> list_all_;
  std::function<std::vector<ObjectKey>(const std::string&)> keys_;
  std::function<std::vector<ObjectKey>()> all_keys_;
  std::function<std::vector<ObjectKey>(const std::string&, const Links&)> linked_;
};

// Which objects of a kind a replica needs: all, or those in the namespaces that it serves.
enum class Coverage : uint8_t { kCluster, kServedNamespaces };

// Keeps the lists of a kind that is listed more often than it changes. Thread-safe.
template <typename T>
class CachedKind {
 public:
  using List = std::vector<std::shared_ptr<const T>>;

  template <typename Source>
  CachedKind(Source& source, const std::string& kind, Coverage coverage)
      : objects_(coverage == Coverage::kCluster
                     ? source.template AddWhole<T>(kind, std::bind_front(&CachedKind::Forget, this))
                     : source.template Add<T>(kind, std::bind_front(&CachedKind::Forget, this))) {}

  const Objects<T>& objects() const { return objects_; }

  std::shared_ptr<const List> All() const {
    const MutexLock lock(mutex_);
    if (!all_) all_ = std::make_shared<List>(objects_.ListAll());
    return all_;
  }

  List In(const std::string& ns) const {
    const MutexLock lock(mutex_);
    if (const auto kept = by_namespace_.find(ns); kept != by_namespace_.end()) return kept->second;
    List list = objects_.List(ns);
    if (!list.empty()) by_namespace_[ns] = list;
    return list;
  }

 private:
  void Forget(const ObjectKey& changed) {
    const MutexLock lock(mutex_);
    all_.reset();
    by_namespace_.erase(changed.ns);
  }

  const Objects<T> objects_;
  mutable Mutex mutex_;
  mutable std::shared_ptr<const List> all_ ABSL_GUARDED_BY(mutex_);
  mutable std::map<std::string, List> by_namespace_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::cluster_state
