#include "libs/apis/elastic_quota.h"

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/resources/size.h"

namespace snug::apis {

absl::StatusOr<v1::ElasticQuota> ElasticQuotaFromJson(Json object) {
  v1::ElasticQuota quota;
  *quota.mutable_meta() = ReadMeta(object);
  SNUG_RETURN_IF_ERROR(Annotate(
      ReadQuantities(object["spec"], "min", *quota.mutable_min(), IfHuge::kSaturate), "spec"));
  SNUG_RETURN_IF_ERROR(Annotate(
      ReadQuantities(object["spec"], "max", *quota.mutable_max(), IfHuge::kSaturate), "spec"));
  for (const QuantityMap* bounds : {&quota.min(), &quota.max()}) {
    for (const auto& [name, bound] : FromProto(*bounds)) {
      if (bound < Quantity())
        return Invalid("spec: ", bounds == &quota.min() ? "min." : "max.", name, " is negative");
    }
  }
  // The status is Snug's to write, so an unreadable value is kept as one that no sum can equal.
  for (const auto& [name, value] : object["status"]["used"].Members()) {
    Set(*quota.mutable_used(), std::string(name),
        ReadQuantity(value).value_or(Quantity::FromMillis(-1)));
  }
  return quota;
}

v1::ElasticQuota QuotaWithOnlyMax(Json object) {
  v1::ElasticQuota quota;
  *quota.mutable_meta() = ReadMeta(object);
  for (const Resource resource : kResources) {
    const Json value = object["spec"]["max"][NameOf(resource)];
    const absl::StatusOr<Quantity> max = ReadQuantity(value, IfHuge::kSaturate);
    if (value && max.ok() && *max >= Quantity()) Set(*quota.mutable_max(), NameOf(resource), *max);
  }
  return quota;
}

std::string UsedPatch(const v1::ElasticQuota& quota, const ResourceList& used) {
  nlohmann::json patch = GuardedPatch(quota.meta());
  nlohmann::json& values = patch["status"]["used"] = nlohmann::json::object();
  for (const auto& [name, quantity] : quota.used()) values[name] = nullptr;
  for (const auto& [name, quantity] : used) values[name] = quantity.ToString();
  return Serialize(patch);
}

}  // namespace snug::apis
