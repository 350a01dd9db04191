#pragma once

#include <string>

#include "libs/bus/mirrors.h"
#include "libs/cluster_state/listing.h"

namespace snug::runtime {

// Where a reconciler reads objects and hears of their changes: the mirrors of the bus, or a listing
// that a test or a simulation fills. Either must outlive it.
class Source {
 public:
  template <typename T>
  using Objects = cluster_state::Objects<T>;
  using OnChange = cluster_state::OnChange;

  explicit Source(bus::Mirrors& mirrors) : mirrors_(&mirrors) {}
  explicit Source(cluster_state::Listing& listing) : listing_(&listing) {}

  // Both are as in bus::Mirrors.
  template <typename T>
  Objects<T> Add(const std::string& kind, const OnChange& on_change = nullptr,
                 const OnChange& on_link_change = nullptr) {
    return mirrors_ != nullptr ? Objects<T>(mirrors_->Add<T>(kind, on_change, on_link_change))
                               : Objects<T>(listing_->Add<T>(kind, on_change, on_link_change));
  }
  template <typename T>
  Objects<T> AddWhole(const std::string& kind, const OnChange& on_change = nullptr) {
    return mirrors_ != nullptr ? Objects<T>(mirrors_->AddWhole<T>(kind, on_change))
                               : Objects<T>(listing_->AddWhole<T>(kind, on_change));
  }

  // Whether the objects are known to be current.
  bool InSync() const { return mirrors_ != nullptr ? mirrors_->InSync().ok() : !listing_->stale(); }
  // Whether the namespace is this replica's to work on.
  bool Holds(const std::string& ns) const { return mirrors_ == nullptr || mirrors_->Hold(ns); }
  // Whether every kind of the namespace has arrived since this replica took it over.
  bool Covers(const std::string& ns) const { return mirrors_ == nullptr || mirrors_->Cover(ns); }

 private:
  bus::Mirrors* mirrors_ = nullptr;
  cluster_state::Listing* listing_ = nullptr;
};

}  // namespace snug::runtime
