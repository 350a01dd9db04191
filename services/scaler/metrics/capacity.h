#pragma once

#include "libs/resources/resource_list.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/usage.pb.h"

namespace snug::scaler {

// What some pods' long-lived containers have in force, use and need. No I/O.
struct Capacity {
  ResourceList requested;
  ResourceList used;
  // A container that has no advice, or sleeps, counts at its request. So what is requested beyond
  // this is what sizing has yet to free.
  ResourceList advised;
  // By sizing, and not by sleep. Negative where containers have grown.
  ResourceList freed;

  // Either pointer may be null.
  void Add(const v1::Pod& as_asked, const v1::SizingPolicy* policy, const v1::PodUsage* usage);
};

}  // namespace snug::scaler
