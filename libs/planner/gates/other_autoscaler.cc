#include "libs/planner/gates/other_autoscaler.h"

#include <map>
#include <set>

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>

#include "libs/base/field_path.h"
#include "libs/resources/containers.h"
#include "libs/workloads/kinds.h"

namespace snug::planner {
namespace {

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

// With the empty name, which stands for all.
std::set<absl::string_view> ContainerNames(const v1::Pod& pod) {
  std::set<absl::string_view> names = {""};
  for (const v1::Container& container : pod.containers()) names.insert(container.name());
  return names;
}

std::string NameOfOwner(const std::string& kind, const v1::ObjectMeta& owner) {
  std::string name = kind + " " + owner.name();
  if (!owner.problem().empty()) name += " (malformed: " + owner.problem() + ")";
  return name;
}

}  // namespace

std::vector<OtherOwner> OwnedByHpas(const ObjectList<v1::HorizontalScaler>& hpas,
                                    const v1::Pod& pod) {
  if (hpas.empty()) return {};
  const std::set<absl::string_view> containers = ContainerNames(pod);
  std::map<std::pair<absl::string_view, Resource>, size_t> places;
  std::vector<OtherOwner> owners;
  for (const auto& hpa : hpas) {
    for (const v1::Utilization& each : hpa->utilizations()) {
      const std::optional<Resource> resource = ResourceNamed(each.resource());
      if (!resource || !containers.contains(each.container())) continue;
      const int64_t min_replicas = std::max<int64_t>(hpa->min_replicas(), 1);
      const auto [place, is_new] = places.try_emplace({each.container(), *resource}, owners.size());
      if (is_new) {
        owners.push_back({each.container(), *resource,
                          NameOfOwner("HorizontalPodAutoscaler", hpa->meta()), /*is_hpa=*/true,
                          each.percent(), min_replicas});
      }
      OtherOwner& owner = owners[place->second];
      owner.percent = std::min(owner.percent, each.percent());
      owner.min_replicas = std::min(owner.min_replicas, min_replicas);
      owner.never_scales_in |= hpa->never_scales_in();
    }
  }
  return owners;
}

bool ScalesOnCpu(const v1::HorizontalScaler& hpa) {
  const auto is_cpu = [](const auto& metric) {
    return metric.resource() == NameOf(Resource::kCpu);
  };
  return absl::c_any_of(hpa.utilizations(), is_cpu) || absl::c_any_of(hpa.scale_points(), is_cpu);
}

std::vector<v1::ScalePoint> HighestScalePoints(const ObjectList<v1::HorizontalScaler>& hpas,
                                               const v1::Pod& pod) {
  if (hpas.empty()) return {};
  const std::set<absl::string_view> containers = ContainerNames(pod);
  std::map<std::pair<absl::string_view, Resource>, const v1::ScalePoint*> highest;
  for (const auto& hpa : hpas) {
    for (const v1::ScalePoint& point : hpa->scale_points()) {
      const std::optional<Resource> resource = ResourceNamed(point.resource());
      if (!resource || !containers.contains(point.container())) continue;
      const v1::ScalePoint*& kept = highest[{point.container(), *resource}];
      if (kept == nullptr || FromProto(kept->value()) < FromProto(point.value())) kept = &point;
    }
  }
  std::vector<v1::ScalePoint> points;
  points.reserve(highest.size());
  for (const auto& [key, point] : highest) points.push_back(*point);
  return points;
}

std::vector<OtherOwner> OwnedByFieldScalers(const ObjectList<v1::FieldScaler>& scalers,
                                            const v1::ObjectRef& workload,
                                            const v1::ObjectMeta& labels, const v1::Pod& pod) {
  std::vector<OtherOwner> owners;
  for (const auto& scaler : scalers) {
    if (!Reaches(*scaler, workload, labels)) continue;
    const std::string name = NameOfOwner("SimpleAutoScaler", scaler->meta());
    // Its policies are not known, so it may mean any request.
    if (!scaler->meta().problem().empty()) {
      for (const Resource resource : kResources)
        owners.push_back({.resource = resource, .name = name});
    }
    // An invalid policy scales nothing, but its author has not given the field to a VPA.
    for (const v1::FieldPolicy& policy : scaler->policies()) {
      std::optional<OtherOwner> owner = OwnedAt(policy.path(), pod);
      if (!owner) continue;
      owner->name = name;
      owners.push_back(*std::move(owner));
    }
  }
  return owners;
}

const OtherOwner* OwnerOf(const v1::Container& container, Resource resource,
                          const PlanInputs& inputs) {
  const auto found = absl::c_find_if(
      inputs.other_owners, [&](const OtherOwner& owner) { return owner.Has(container, resource); });
  return found == inputs.other_owners.end() ? nullptr : &*found;
}

}  // namespace snug::planner
