#include "libs/resources/size.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

namespace snug {

const std::string& NameOf(Resource resource) {
  static const std::string kCpu = "cpu";
  static const std::string kMemory = "memory";
  return resource == Resource::kCpu ? kCpu : kMemory;
}

std::optional<Resource> ResourceNamed(const std::string& name) {
  for (const Resource resource : kResources) {
    if (NameOf(resource) == name) return resource;
  }
  return std::nullopt;
}

int64_t ToAmount(Resource resource, const Quantity& quantity) {
  return resource == Resource::kCpu ? quantity.Millis() : quantity.Units();
}

Quantity FromAmount(Resource resource, int64_t amount) {
  return resource == Resource::kCpu ? Quantity::FromMillis(amount)
                                    : Quantity::FromUnits(amount, Notation::kBinary);
}

Size SizeOf(const v1::Requirements& requirements, Resource resource) {
  return {.request = Find(requirements.requests(), NameOf(resource)),
          .limit = Find(requirements.limits(), NameOf(resource))};
}

void SetSize(v1::Requirements& requirements, Resource resource, const Size& size) {
  Set(*requirements.mutable_requests(), NameOf(resource), size.request);
  Set(*requirements.mutable_limits(), NameOf(resource), size.limit);
}

bool SameSizes(const v1::Requirements& a, const v1::Requirements& b) {
  return std::ranges::all_of(
      kResources, [&](Resource resource) { return SizeOf(a, resource) == SizeOf(b, resource); });
}

bool RestartsFor(const v1::Container& container, Resource resource) {
  return absl::c_linear_search(container.restarts_on_resize(), NameOf(resource));
}

Quantity Proportion(Resource resource, const Quantity& value, const Quantity& numerator,
                    const Quantity& denominator) {
  return FromAmount(
      resource, Saturate(absl::int128(ToAmount(resource, value)) * ToAmount(resource, numerator) /
                         ToAmount(resource, denominator)));
}

bool Resizes(const v1::Pod& pod, const v1::Pod& planned) {
  return ((pod.has_pod_resources() || planned.has_pod_resources()) &&
          !SameSizes(pod.pod_resources(), planned.pod_resources())) ||
         !std::equal(pod.containers().begin(), pod.containers().end(), planned.containers().begin(),
                     planned.containers().end(), [](const auto& a, const auto& b) {
                       return SameSizes(a.resources(), b.resources());
                     });
}

std::string Describe(const v1::Requirements& requirements) {
  std::string text;
  for (const Resource resource : kResources) {
    const auto [request, limit] = SizeOf(requirements, resource);
    absl::StrAppend(&text, text.empty() ? "" : ", ", NameOf(resource), " ",
                    request ? request->ToString() : "none");
    if (limit) absl::StrAppend(&text, " (limit ", limit->ToString(), ")");
  }
  return text;
}

std::string Describe(const ResourceList& requests) {
  v1::Requirements sizes;
  *sizes.mutable_requests() = ToProto(requests);
  return Describe(sizes);
}

}  // namespace snug
