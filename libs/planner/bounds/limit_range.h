#pragma once

#include <optional>

#include "libs/planner/decision.h"
#include "libs/resources/size.h"

namespace snug::planner {

// The strictest of what a namespace's LimitRanges say about one resource.
struct Range {
  std::optional<Quantity> min;
  std::optional<Quantity> max;
  std::optional<Quantity> max_ratio;  // Of limit to request.
  // Who says so, such as "LimitRange team".
  std::string min_source;
  std::string max_source;
  std::string ratio_source;

  Quantity Clamp(Quantity value) const;
  // What `max_ratio` allows beside the given value; nothing without a ratio.
  std::optional<Quantity> LargestLimit(Resource resource, const Quantity& request) const;
  std::optional<Quantity> SmallestRequest(Resource resource, const Quantity& limit) const;
};

Range ContainerRange(const LimitRanges& limit_ranges, Resource resource);
Range PodRange(const LimitRanges& limit_ranges, Resource resource);

// The pod with the requests and limits that the API server fills in where they are missing.
v1::Pod WithDefaults(v1::Pod pod, const LimitRanges& limit_ranges);
// The same for a pod from a template, whose missing requests first become its limits.
v1::Pod AsCreated(v1::Pod pod_template, const LimitRanges& limit_ranges);
// The API server fills in a LimitRange's defaults in a resize too, which would give an older pod a
// limit that nobody chose for it.
std::optional<Remark> FindMissingDefault(const v1::Pod& pod, const LimitRanges& limit_ranges);

// The first rule on CPU or memory that the pod breaks, as the LimitRanger plugin checks them.
std::optional<Remark> FindViolation(const v1::Pod& pod, const LimitRanges& limit_ranges);
// The same, for one resource and only the rules for the pod as a whole.
std::optional<Remark> FindPodViolation(const v1::Pod& pod, Resource resource,
                                       const LimitRanges& limit_ranges);

}  // namespace snug::planner
