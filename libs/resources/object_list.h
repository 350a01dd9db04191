#pragma once

#include <memory>
#include <vector>

#include "snug/v1/pod.pb.h"
#include "snug/v1/policy.pb.h"

namespace snug {

template <typename Message>
using ObjectList = std::vector<std::shared_ptr<const Message>>;
using PodList = ObjectList<v1::Pod>;
using PolicyList = ObjectList<v1::SizingPolicy>;

}  // namespace snug
