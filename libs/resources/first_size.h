#pragma once

#include "libs/resources/size.h"

// What a pod had before sleep, a boost or Snug resized it.
namespace snug {

// The request of a sleeping container. Not zero, so that a Burstable pod does not become
// BestEffort.
Quantity UsualFloor(Resource resource);
bool IsAtFloor(const v1::Container& container, Resource resource);
// Whether the request is one that sleep has left, and so says nothing of the container's needs.
bool IsLeftBySleep(const v1::Container& container, Resource resource);

// It is empty if sleep has hidden it.
Size FirstSize(const v1::Container& container, Resource resource);
// The pod with those sizes, as if no node had granted it any others.
v1::Pod WithFirstSizes(v1::Pod pod);
// The requests or the limits of the pod level, or else of the containers that run as long as the
// pod.
Quantity FirstTotal(const v1::Pod& pod, Resource resource, std::optional<Quantity> Size::* side);

}  // namespace snug
