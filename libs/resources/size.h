#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "libs/resources/resource_list.h"
#include "snug/v1/pod.pb.h"

namespace snug {

// The two resources that Kubernetes can resize.
enum class Resource : uint8_t { kCpu, kMemory };
inline constexpr std::array kResources{Resource::kCpu, Resource::kMemory};

const std::string& NameOf(Resource resource);
std::optional<Resource> ResourceNamed(const std::string& name);

// An amount counts the steps in which a resource is granted: millicores or bytes.
int64_t ToAmount(Resource resource, const Quantity& quantity);
Quantity FromAmount(Resource resource, int64_t amount);

// What one container asks of one resource.
struct Size {
  std::optional<Quantity> request;
  std::optional<Quantity> limit;

  friend bool operator==(const Size&, const Size&) = default;
};

// In its request or in its limit. What is not set counts as least.
inline bool IsSmaller(const Size& size, const Size& than) {
  return size.request < than.request || size.limit < than.limit;
}

Size SizeOf(const v1::Requirements& requirements, Resource resource);
void SetSize(v1::Requirements& requirements, Resource resource, const Size& size);
// Compares CPU and memory by value.
bool SameSizes(const v1::Requirements& a, const v1::Requirements& b);

// Whether the container's `resizePolicy` restarts it when the resource changes.
bool RestartsFor(const v1::Container& container, Resource resource);

// `value` times `numerator` / `denominator`, rounded down to a whole step.
Quantity Proportion(Resource resource, const Quantity& value, const Quantity& numerator,
                    const Quantity& denominator);

// Whether any container of two versions of a pod differs in CPU or memory.
bool Resizes(const v1::Pod& pod, const v1::Pod& planned);

// "cpu 250m (limit 1), memory 64Mi".
std::string Describe(const v1::Requirements& requirements);
std::string Describe(const ResourceList& requests);

}  // namespace snug
