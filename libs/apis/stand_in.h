#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include <absl/status/statusor.h>

#include "libs/apis/elastic_quota.h"
#include "libs/apis/fields.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/resource_quota.h"
#include "libs/apis/simplescale.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"

// What Snug knows of an object that it cannot read, or of which it would have to keep too much.
// Kubernetes and the object's author still count on it, so its pods must not look unclaimed.
namespace snug::apis {

// Anyone with `edit` can create workloads and HPAs, and a reader decodes a namespace's all at once.
template <typename Message>
inline constexpr size_t kMostKibibytes =
    std::is_same_v<Message, v1::Workload> || std::is_same_v<Message, v1::HorizontalScaler> ? 32
                                                                                           : 512;

template <typename Message>
Message StandInFor(Json object) {
  if constexpr (std::is_same_v<Message, v1::HorizontalScaler>) {
    return HpaOnEveryResource(object);
  } else if constexpr (std::is_same_v<Message, v1::SizingPolicy>) {
    return PolicyWithoutRules(object);
  } else if constexpr (std::is_same_v<Message, v1::FieldScaler>) {
    return FieldScalerWithoutPolicies(object);
  } else if constexpr (std::is_same_v<Message, v1::ResourceQuota>) {
    return QuotaWithoutScopes(object);
  } else if constexpr (std::is_same_v<Message, v1::ElasticQuota>) {
    return QuotaWithOnlyMax(object);
  } else if constexpr (std::is_same_v<Message, v1::LimitRange>) {
    return LimitRangeOnCpuAndMemory(object);
  } else {
    Message message;
    *message.mutable_meta() = ReadMeta(object);
    return message;
  }
}

// What an adapter has `read` from the object, or else a stand-in with the cause as its `problem`.
template <typename Message>
Message OrStandIn(absl::StatusOr<Message> read, Json object) {
  if (read.ok() && read->ByteSizeLong() > kMostKibibytes<Message> * 1024)
    read = Invalid("Snug would have to keep over ", kMostKibibytes<Message>, " KiB of it");
  if (read.ok()) return *std::move(read);
  auto stand_in = StandInFor<Message>(object);
  stand_in.mutable_meta()->set_problem(ShortUtf8(read.status().message()));
  return stand_in;
}

}  // namespace snug::apis
