#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "libs/cluster_state/objects.h"
#include "libs/resources/containers.h"

namespace snug::cluster_state {

// Objects that were listed once, as a source for the views. Each kind has one type of message.
class Listing {
 public:
  using OfKind = std::map<ObjectKey, std::shared_ptr<const google::protobuf::MessageLite>>;

  template <typename T>
  struct Handle {
    using Pointer = std::shared_ptr<const T>;

    Pointer Find(const ObjectKey& key) const {
      const auto found = objects->find(key);
      return found == objects->end() ? nullptr : std::static_pointer_cast<const T>(found->second);
    }
    std::vector<Pointer> List(const std::string& ns) const {
      return Between(objects->lower_bound({.ns = ns}), objects->lower_bound({.ns = ns + '\0'}));
    }
    std::vector<Pointer> ListAll() const { return Between(objects->begin(), objects->end()); }

    std::vector<ObjectKey> Keys(const std::string& ns) const {
      std::vector<ObjectKey> keys;
      for (const Pointer& object : List(ns)) keys.push_back(KeyOf(object->meta()));
      return keys;
    }
    std::vector<ObjectKey> KeysLinkedTo(const std::string& ns, const Links& links) const {
      std::vector<ObjectKey> keys;
      for (const Pointer& object : List(ns)) {
        if (links.Contain(LinkOf(*object))) keys.push_back(KeyOf(object->meta()));
      }
      return keys;
    }

    static std::vector<Pointer> Between(OfKind::const_iterator at, OfKind::const_iterator end) {
      std::vector<Pointer> list;
      for (; at != end; ++at) list.push_back(std::static_pointer_cast<const T>(at->second));
      return list;
    }

    const OfKind* objects;
  };

  // Only the views' own caches listen, and by name.
  template <typename T>
  Handle<T> Add(const std::string& kind, const OnChange& on_change = nullptr,
                const OnChange& /*on_link_change*/ = nullptr) {
    if (on_change) listeners_[kind].push_back(on_change);
    return {&kinds_[kind]};
  }
  template <typename T>
  Handle<T> AddWhole(const std::string& kind, const OnChange& on_change = nullptr) {
    return Add<T>(kind, on_change);
  }

  template <typename T>
  void Put(const std::string& kind, T object) {
    const ObjectKey key = KeyOf(object.meta());
    kinds_[kind][key] = std::make_shared<T>(std::move(object));
    Notify(kind, key);
  }
  void Clear(const std::string& kind) {
    for (const auto& [key, object] : std::exchange(kinds_[kind], {})) Notify(kind, key);
  }

 private:
  void Notify(const std::string& kind, const ObjectKey& key) {
    for (const OnChange& listener : listeners_[kind]) listener(key);
  }

  std::map<std::string, OfKind> kinds_;
  std::map<std::string, std::vector<OnChange>> listeners_;
};

}  // namespace snug::cluster_state
