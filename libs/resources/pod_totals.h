#pragma once

#include "libs/resources/resource_list.h"
#include "snug/v1/pod.pb.h"

namespace snug {

// What the spec adds up to: containers and sidecars, or the most demanding step of start-up if that
// is more. Pod-level values replace those sums. Overhead is left out, as LimitRanges leave it out.
ResourceList TotalRequests(const v1::Pod& pod);
ResourceList TotalLimits(const v1::Pod& pod);

// What the scheduler and quotas count for a pod, overhead included. During a resize, growth is
// charged at once and shrinking is credited when the kubelet has applied it.
ResourceList ChargedRequests(const v1::Pod& pod);
ResourceList ChargedLimits(const v1::Pod& pod);

}  // namespace snug
