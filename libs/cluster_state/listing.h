#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "libs/cluster_state/objects.h"
#include "libs/resources/containers.h"

namespace snug::cluster_state {

// Objects in memory, as a source for views and reconcilers. The CLI fills it from lists, and a test
// or a simulation changes it as time passes. Each kind has one type of message. Not thread-safe.
class Listing {
 public:
  struct Entry {
    std::shared_ptr<const google::protobuf::MessageLite> object;
    std::string link;
  };
  using Entries = std::map<ObjectKey, Entry>;

  struct Hash {
    size_t operator()(const ObjectKey& key) const {
      return (31 * std::hash<std::string>()(key.ns)) + std::hash<std::string>()(key.name);
    }
  };

  struct OfKind {
    Entries entries;
    // Into those. A simulation looks up many millions.
    std::unordered_map<ObjectKey, Entry*, Hash> index;
    // By namespace, the link and name of each object that has a link.
    std::unordered_map<std::string, std::set<std::pair<std::string, std::string>>> by_link;
    std::vector<OnChange> listeners;
    std::vector<OnChange> link_listeners;
  };

  template <typename T>
  struct Handle {
    using Pointer = std::shared_ptr<const T>;

    Pointer Find(const ObjectKey& key) const {
      const auto found = kind->index.find(key);
      return found == kind->index.end() ? nullptr
                                        : std::static_pointer_cast<const T>(found->second->object);
    }
    std::vector<Pointer> List(const std::string& ns) const {
      return Between(kind->entries.lower_bound({.ns = ns}),
                     kind->entries.lower_bound({.ns = ns + '\0'}));
    }
    std::vector<Pointer> ListAll() const {
      return Between(kind->entries.begin(), kind->entries.end());
    }

    std::vector<ObjectKey> Keys(const std::string& ns) const {
      std::vector<ObjectKey> keys;
      for (auto at = kind->entries.lower_bound({.ns = ns});
           at != kind->entries.end() && at->first.ns == ns; ++at)
        keys.push_back(at->first);
      return keys;
    }
    std::vector<ObjectKey> AllKeys() const {
      std::vector<ObjectKey> keys;
      keys.reserve(kind->entries.size());
      for (const auto& [key, entry] : kind->entries) keys.push_back(key);
      return keys;
    }
    std::vector<ObjectKey> KeysLinkedTo(const std::string& ns, const Links& links) const {
      std::vector<ObjectKey> keys;
      const auto linked = kind->by_link.find(ns);
      if (linked == kind->by_link.end()) return keys;
      for (auto at = linked->second.lower_bound({links.first, ""});
           at != linked->second.end() && at->first < links.end; ++at)
        keys.push_back({.ns = ns, .name = at->second});
      return keys;
    }

    static std::vector<Pointer> Between(Entries::const_iterator at, Entries::const_iterator end) {
      std::vector<Pointer> list;
      for (; at != end; ++at) list.push_back(std::static_pointer_cast<const T>(at->second.object));
      return list;
    }

    const OfKind* kind;
  };

  // Both are as in bus::Mirrors. A listener is called from within the change.
  template <typename T>
  Handle<T> Add(const std::string& kind, const OnChange& on_change = nullptr,
                const OnChange& on_link_change = nullptr) {
    OfKind& of_kind = kinds_[kind];
    if (on_change) of_kind.listeners.push_back(on_change);
    if (on_link_change) of_kind.link_listeners.push_back(on_link_change);
    return {&of_kind};
  }
  template <typename T>
  Handle<T> AddWhole(const std::string& kind, const OnChange& on_change = nullptr) {
    return Add<T>(kind, on_change);
  }

  template <typename T>
  void Put(const std::string& kind, T object) {
    const ObjectKey key = KeyOf(object.meta());
    Put(kind, key, std::move(object));
  }
  // For a scale, whose key is not its name.
  template <typename T>
  void Put(const std::string& kind, const ObjectKey& key, T object) {
    const auto shared = std::make_shared<const T>(std::move(object));
    Replace(kinds_[kind], key, {.object = shared, .link = LinkOf(*shared)});
  }
  // For a change that no listener need act on, and that leaves the object's link as it is.
  template <typename T>
  void PutQuietly(const std::string& kind, T object) {
    Entry& entry = kinds_[kind].entries.at(KeyOf(object.meta()));
    entry.object = std::make_shared<const T>(std::move(object));
  }
  void Erase(const std::string& kind, const ObjectKey& key) { Replace(kinds_[kind], key, {}); }
  void Clear(const std::string& kind) {
    OfKind& of_kind = kinds_[kind];
    while (!of_kind.entries.empty())
      Replace(of_kind, ObjectKey(of_kind.entries.begin()->first), {});
  }

  // A stale listing is like mirrors that have lost touch with the watcher.
  void set_stale(bool stale) { stale_ = stale; }
  bool stale() const { return stale_; }

 private:
  // An entry without an object erases.
  static void Replace(OfKind& kind, const ObjectKey& key, const Entry& next) {
    const auto found = kind.index.find(key);
    if (found == kind.index.end() && !next.object) return;
    Entry& entry =
        found == kind.index.end() ? *(kind.index[key] = &kind.entries[key]) : *found->second;
    std::set<std::string> links;
    if (entry.object) links.insert(entry.link);
    if (next.object) links.insert(next.link);
    if (entry.link != next.link) {
      kind.by_link[key.ns].erase({entry.link, key.name});
      if (!next.link.empty()) kind.by_link[key.ns].emplace(next.link, key.name);
    }
    entry = next;
    if (!next.object) {
      kind.index.erase(key);
      kind.entries.erase(key);
    }
    for (const OnChange& listener : kind.listeners) listener(key);
    for (const OnChange& listener : kind.link_listeners) {
      for (const std::string& link : links) listener({.ns = key.ns, .name = link});
    }
  }

  std::map<std::string, OfKind> kinds_;
  bool stale_ = false;
};

}  // namespace snug::cluster_state
