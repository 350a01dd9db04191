#include "libs/planner/bounds/limit_range.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/resources/pod_totals.h"

namespace snug::planner {
namespace {

using Items = google::protobuf::RepeatedPtrField<v1::LimitRangeItem>;

constexpr int64_t kMillisPerUnit = 1000;

void Narrow(Range& range, const v1::LimitRange& source, const Items& items, Resource resource) {
  const std::string& name = NameOf(resource);
  const auto tighten = [&](std::optional<Quantity>& bound, std::string& bound_source,
                           const std::optional<Quantity>& value, const auto& is_stricter) {
    if (!value || (bound && !is_stricter(*value, *bound))) return;
    bound = value;
    bound_source = "LimitRange " + source.meta().name();
  };
  for (const v1::LimitRangeItem& item : items) {
    tighten(range.min, range.min_source, Find(item.min(), name), std::greater());
    tighten(range.max, range.max_source, Find(item.max(), name), std::less());
    tighten(range.max_ratio, range.ratio_source, FindPositive(item.max_limit_request_ratio(), name),
            std::less());
  }
}

// The API server checks the ratio in floating point, which can refuse one that is exactly allowed.
bool WithinRatio(const Quantity& request, const Quantity& limit, const Quantity& ratio) {
  return static_cast<double>(limit.Millis()) / static_cast<double>(request.Millis()) *
             kMillisPerUnit <=
         static_cast<double>(ratio.Millis());
}

// The rule that `size` breaks, or nothing.
std::optional<std::string> BrokenRule(const Range& range, const Size& size) {
  const auto& [request, limit] = size;
  if (range.min && (!request || *request < *range.min || (limit && *limit < *range.min))) {
    return absl::StrCat("min of ", range.min->ToString());
  }
  if (range.max && (!limit || *limit > *range.max || (request && *request > *range.max))) {
    return absl::StrCat("max of ", range.max->ToString());
  }
  if (range.max_ratio && (!request || request->IsZero() || !limit || limit->IsZero() ||
                          !WithinRatio(*request, *limit, *range.max_ratio))) {
    return absl::StrCat("maxLimitRequestRatio of ", range.max_ratio->ToString());
  }
  return std::nullopt;
}

Remark Violation(const v1::LimitRange& range, Resource resource, const std::string& container,
                 const std::string& rule) {
  return {Reason::kLimitRange, container,
          absl::StrCat("the new size would break the ", NameOf(resource), " ", rule,
                       " in LimitRange ", range.meta().name())};
}

Size PodSize(const v1::Pod& pod, Resource resource) {
  const auto find = [&](const ResourceList& totals) -> std::optional<Quantity> {
    const auto found = totals.find(NameOf(resource));
    if (found == totals.end()) return std::nullopt;
    return found->second;
  };
  return {.request = find(TotalRequests(pod)), .limit = find(TotalLimits(pod))};
}

}  // namespace

Quantity Range::Clamp(Quantity value) const {
  if (min) value = std::max(value, *min);
  if (max) value = std::min(value, *max);
  return value;
}

std::optional<Quantity> Range::LargestLimit(Resource resource, const Quantity& request) const {
  if (!max_ratio) return std::nullopt;
  const int64_t amount =
      Saturate(absl::int128(ToAmount(resource, request)) * max_ratio->Millis() / kMillisPerUnit);
  const bool accepted = WithinRatio(request, FromAmount(resource, amount), *max_ratio);
  return FromAmount(resource, accepted ? amount : amount - 1);
}

std::optional<Quantity> Range::SmallestRequest(Resource resource, const Quantity& limit) const {
  if (!max_ratio) return std::nullopt;
  const int64_t ratio = max_ratio->Millis();
  const int64_t amount =
      Saturate((absl::int128(ToAmount(resource, limit)) * kMillisPerUnit + ratio - 1) / ratio);
  const Quantity request = FromAmount(resource, amount);
  return WithinRatio(request, limit, *max_ratio) ? request : request + FromAmount(resource, 1);
}

Range ContainerRange(const LimitRanges& limit_ranges, Resource resource) {
  Range range;
  for (const auto& limit_range : limit_ranges)
    Narrow(range, *limit_range, limit_range->per_container(), resource);
  return range;
}

Range PodRange(const LimitRanges& limit_ranges, Resource resource) {
  Range range;
  for (const auto& limit_range : limit_ranges)
    Narrow(range, *limit_range, limit_range->per_pod(), resource);
  return range;
}

v1::Pod WithDefaults(v1::Pod pod, const LimitRanges& limit_ranges) {
  for (const auto& limit_range : limit_ranges) {
    for (const v1::LimitRangeItem& item : limit_range->per_container()) {
      const v1::Requirements& defaults = item.defaults();
      for (v1::Container& container : *pod.mutable_containers()) {
        container.mutable_resources()->mutable_requests()->insert(defaults.requests().begin(),
                                                                  defaults.requests().end());
        container.mutable_resources()->mutable_limits()->insert(defaults.limits().begin(),
                                                                defaults.limits().end());
      }
    }
  }
  return pod;
}

v1::Pod AsCreated(v1::Pod pod_template, const LimitRanges& limit_ranges) {
  for (v1::Container& container : *pod_template.mutable_containers()) {
    const QuantityMap& limits = container.resources().limits();
    container.mutable_resources()->mutable_requests()->insert(limits.begin(), limits.end());
  }
  // Beside any pod-level limit, a missing request is that of the containers, or else the limit.
  if (!pod_template.pod_resources().limits().empty()) {
    const ResourceList totals = TotalRequests(pod_template);
    v1::Requirements& whole = *pod_template.mutable_pod_resources();
    for (const Resource resource : kResources) {
      const auto total = totals.find(NameOf(resource));
      Set(*whole.mutable_requests(), NameOf(resource),
          total != totals.end() ? total->second : Find(whole.limits(), NameOf(resource)));
    }
  }
  return WithDefaults(std::move(pod_template), limit_ranges);
}

std::optional<Remark> FindMissingDefault(const v1::Pod& pod, const LimitRanges& limit_ranges) {
  const auto count = [](const v1::Container& each) {
    return each.resources().requests().size() + each.resources().limits().size();
  };
  for (const auto& limit_range : limit_ranges) {
    const v1::Pod defaulted = WithDefaults(pod, {limit_range});
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (count(defaulted.containers(i)) == count(pod.containers(i))) continue;
      return Remark{Reason::kCannotResize, pod.containers(i).name(),
                    "a resize would add the defaults of LimitRange " + limit_range->meta().name()};
    }
  }
  return std::nullopt;
}

std::optional<Remark> FindViolation(const v1::Pod& pod, const LimitRanges& limit_ranges) {
  for (const Resource resource : kResources) {
    for (const auto& limit_range : limit_ranges) {
      const Range range = ContainerRange({limit_range}, resource);
      for (const v1::Container& container : pod.containers()) {
        if (const auto rule = BrokenRule(range, SizeOf(container.resources(), resource)))
          return Violation(*limit_range, resource, container.name(), *rule);
      }
    }
    if (std::optional<Remark> violation = FindPodViolation(pod, resource, limit_ranges))
      return violation;
  }
  return std::nullopt;
}

std::optional<Remark> FindPodViolation(const v1::Pod& pod, Resource resource,
                                       const LimitRanges& limit_ranges) {
  for (const auto& limit_range : limit_ranges) {
    if (limit_range->per_pod().empty()) continue;
    if (const auto rule = BrokenRule(PodRange({limit_range}, resource), PodSize(pod, resource)))
      return Violation(*limit_range, resource, "", *rule + " per pod");
  }
  return std::nullopt;
}

}  // namespace snug::planner
