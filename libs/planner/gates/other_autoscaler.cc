#include "libs/planner/gates/other_autoscaler.h"

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>

#include "libs/base/field_path.h"
#include "libs/resources/containers.h"
#include "libs/workloads/kinds.h"

namespace snug::planner {
namespace {

std::optional<Resource> ResourceNamed(const std::string& name) {
  for (const Resource resource : kResources) {
    if (NameOf(resource) == name) return resource;
  }
  return std::nullopt;
}

bool Reaches(const v1::FieldScaler& scaler, const v1::ObjectRef& workload,
             const v1::ObjectMeta& meta) {
  if (!workloads::IsSameKind(scaler.target(), workload)) return false;
  if (!scaler.target().name().empty()) return scaler.target().name() == workload.name();
  return absl::c_all_of(scaler.selector(), [&](const auto& wanted) {
    const auto label = meta.labels().find(wanted.first);
    return label != meta.labels().end() && label->second == wanted.second;
  });
}

// Empty if the segment names none, which then stands for all.
std::string ContainerAt(const FieldPath::Segment& list, const FieldPath::Segment& item,
                        const v1::Pod& pod) {
  if (item.value) return item.key == "name" ? *item.value : "";
  int index = 0;
  if (!absl::SimpleAtoi(item.key, &index)) return "";
  for (const v1::Container& container : pod.containers()) {
    if (IsRegular(container) == (list.key == "containers") && index-- == 0) return container.name();
  }
  return "";
}

// For a path that ends like "containers.0.resources.requests.cpu".
std::optional<OtherOwner> OwnedAt(const std::string& path, const v1::Pod& pod) {
  constexpr size_t kTail = 5;
  const absl::StatusOr<FieldPath> parsed = FieldPath::Parse(path);
  if (!parsed.ok() || parsed->segments().size() < kTail) return std::nullopt;
  const std::vector tail(parsed->segments().end() - kTail, parsed->segments().end());
  const std::optional<Resource> resource = ResourceNamed(tail.back().key);
  if (!resource || tail[2].key != "resources") return std::nullopt;
  return OtherOwner{.container = ContainerAt(tail[0], tail[1], pod), .resource = *resource};
}

}  // namespace

std::vector<OtherOwner> OwnedByHpas(const ObjectList<v1::HorizontalScaler>& hpas) {
  std::vector<OtherOwner> owners;
  for (const auto& hpa : hpas) {
    for (const v1::Utilization& each : hpa->utilizations()) {
      if (const std::optional<Resource> resource = ResourceNamed(each.resource()))
        owners.push_back({each.container(), *resource,
                          "HorizontalPodAutoscaler " + hpa->meta().name(), /*is_hpa=*/true});
    }
  }
  return owners;
}

std::vector<OtherOwner> OwnedByFieldScalers(const ObjectList<v1::FieldScaler>& scalers,
                                            const v1::ObjectRef& workload,
                                            const v1::ObjectMeta& labels, const v1::Pod& pod) {
  std::vector<OtherOwner> owners;
  for (const auto& scaler : scalers) {
    if (!Reaches(*scaler, workload, labels)) continue;
    for (const v1::FieldPolicy& policy : scaler->policies()) {
      std::optional<OtherOwner> owner =
          policy.problem().empty() ? OwnedAt(policy.path(), pod) : std::nullopt;
      if (!owner) continue;
      owner->name = "SimpleAutoScaler " + scaler->meta().name();
      owners.push_back(*std::move(owner));
    }
  }
  return owners;
}

const OtherOwner* OwnerOf(const v1::Container& container, Resource resource,
                          const PlanInputs& inputs) {
  const auto found = absl::c_find_if(inputs.other_owners, [&](const OtherOwner& owner) {
    return owner.resource == resource &&
           (owner.container.empty() || owner.container == container.name());
  });
  return found == inputs.other_owners.end() ? nullptr : &*found;
}

}  // namespace snug::planner
