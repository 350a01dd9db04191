#pragma once

#include <functional>
#include <string>
#include <vector>

#include "libs/kube/reflector.h"
#include "snug/v1/pod.pb.h"

namespace snug::watcher {

// A kind that is mirrored on the bus, and what is published of its objects.
struct Projection {
  kube::Reflector::Source source;
  // Null for the scales, which are polled.
  std::function<absl::StatusOr<std::string>(const kube::Object&)> project;
};

// `on_pod` sees every version of every pod.
std::vector<Projection> Projections(Registry& registry,
                                    const std::function<void(const v1::Pod&)>& on_pod);

}  // namespace snug::watcher
