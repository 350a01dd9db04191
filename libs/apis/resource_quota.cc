#include "libs/apis/resource_quota.h"

#include <algorithm>

#include "libs/apis/fields.h"
#include "libs/apis/placement.h"
#include "libs/base/status.h"
#include "libs/resources/size.h"

namespace snug::apis {
namespace {

absl::Status ReadSizes(Json parent, absl::string_view field, v1::Requirements& sizes) {
  QuantityMap listed;
  SNUG_RETURN_IF_ERROR(ReadQuantities(parent, field, listed, IfHuge::kSaturate));
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    // `cpu` is an older spelling of `requests.cpu`, and a quota may have both.
    std::optional<Quantity> request = Find(listed, "requests." + name);
    if (const auto bare = Find(listed, name)) request = std::min(request.value_or(*bare), *bare);
    SetSize(sizes, resource, {.request = request, .limit = Find(listed, "limits." + name)});
  }
  for (const char* name : {"pods", "count/pods"}) {
    if (const std::optional<Quantity> count = Find(listed, name))
      Set(*sizes.mutable_requests(), name, count);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ResourceQuota> ResourceQuotaFromJson(Json object) {
  v1::ResourceQuota quota;
  *quota.mutable_meta() = ReadUnversionedMeta(object);
  SNUG_RETURN_IF_ERROR(Annotate(ReadSizes(object["spec"], "hard", *quota.mutable_hard()), "spec"));
  SNUG_RETURN_IF_ERROR(
      Annotate(ReadSizes(object["status"], "used", *quota.mutable_used()), "status"));
  for (const Json scope : object["spec"]["scopes"].Items())
    *quota.add_scopes() = Requirement(scope.String(), "Exists", {});
  RequireExpressions(object["spec"]["scopeSelector"]["matchExpressions"], *quota.mutable_scopes(),
                     "scopeName");
  return quota;
}

v1::ResourceQuota QuotaWithoutScopes(Json object) {
  v1::ResourceQuota quota;
  *quota.mutable_meta() = ReadUnversionedMeta(object);
  ReadSizes(object["spec"], "hard", *quota.mutable_hard()).IgnoreError();
  ReadSizes(object["status"], "used", *quota.mutable_used()).IgnoreError();
  return quota;
}

}  // namespace snug::apis
