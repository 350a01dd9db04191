#include "libs/forecast/evidence.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>

#include "libs/forecast/levels.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/limits.h"

namespace snug::forecast {
namespace {

constexpr double kHiddenByTheLimit = 1.25;

int64_t LimitIn(const v1::Requirements& sizes, Resource resource) {
  return ToAmount(resource, FindPositive(sizes.limits(), NameOf(resource)).value_or(Quantity()));
}

bool IsAboveBound(const MemoryEvidence& evidence, const std::string& container,
                  int64_t template_limit, int64_t bytes) {
  if (template_limit == 0 || bytes <= template_limit) return false;
  return bytes > evidence.Cap(container).value_or(std::min(template_limit, kLargestAmount) *
                                                  kMostLimitGrowth);
}

bool IsOnTrial(const v1::Rescue& rescue, const std::string& container) {
  return rescue.name() == container && !rescue.pod_uid().empty();
}

bool Tries(const v1::Pod& pod, const v1::Rescue& rescue) {
  return rescue.pod_uid() == pod.meta().uid() ||
         (rescue.for_new_pods() &&
          pod.meta().created_unix_seconds() >= rescue.raised_unix_seconds());
}

// The limit before the first of its raises, each of which doubled it.
double FirstLimit(const v1::Rescue& rescue) {
  return std::ldexp(FromProto(rescue.from_limit()).ToDouble(), 1 - std::max(rescue.raises(), 1));
}

int64_t HeldLimit(const v1::SizingRecord& record, const std::string& container) {
  int64_t held = kLargestAmount;
  for (const v1::Fill& fill : record.fills()) {
    const int64_t limit = FromProto(fill.held_limit()).Units();
    if (fill.name() == container && limit > 0) held = std::min(held, limit);
  }
  return held;
}

}  // namespace

v1::Requirements TemplateOf(const v1::Container& container) {
  if (container.has_original()) return container.original();
  v1::Requirements sizes = container.resources();
  if (container.boosted())
    SetSize(sizes, Resource::kCpu, SizeOf(container.before_boost(), Resource::kCpu));
  for (const auto& [name, request] : container.awake_requests())
    (*sizes.mutable_requests())[name] = request;
  return sizes;
}

int64_t MemoryLimitOf(const v1::Container& container) {
  return LimitIn(InForce(container), Resource::kMemory);
}

int64_t CpuNeed(const v1::Container& container, int64_t millicores, Model model) {
  if (model != Model::kSnug || !IsAtCpuLimit(container, millicores)) return millicores;
  const auto used = static_cast<double>(std::min(millicores, kLargestAmount));
  return static_cast<int64_t>(std::ceil(used * kHiddenByTheLimit));
}

bool TriesCpuRaise(const v1::SizingRecord& record, const v1::Pod& pod,
                   const v1::Container& container) {
  return absl::c_any_of(record.cpu_raises(),
                        [&](const v1::Rescue& raise) {
                          return IsOnTrial(raise, container.name()) && Tries(pod, raise);
                        }) &&
         LimitIn(InForce(container), Resource::kCpu) >
             LimitIn(TemplateOf(container), Resource::kCpu);
}

std::optional<int64_t> MemoryEvidence::Cap(const std::string& container) const {
  const std::optional<Quantity> allowed =
      FindPositive(PolicyFor(policy, container).max_allowed(), "memory");
  const std::optional<Quantity> annotated = FindPositive(limit_settings.max, "memory");
  const std::optional<Quantity> cap =
      allowed && annotated ? std::min(allowed, annotated) : std::max(allowed, annotated);
  return cap ? std::optional(cap->Units()) : std::nullopt;
}

bool MemoryEvidence::KeepsRatio(const v1::Container& container) const {
  // With upstream's model or Katalyst's sizes, use is learned as those projects would learn it.
  return model == Model::kVpa || policy.has_katalyst() ||
         apis::KeepsRatio(policy, limit_settings, container, Resource::kMemory,
                          /*own_advice=*/true);
}

std::optional<int64_t> MemoryEvidence::Need(const v1::Pod& pod, const v1::Container& container,
                                            bool of_job, int64_t bytes) const {
  const auto tries = [&](const v1::Rescue& rescue) {
    return IsOnTrial(rescue, container.name()) && Tries(pod, rescue);
  };
  if (IsInflated(container) || (!of_job && absl::c_any_of(record.rescues(), tries)))
    return std::nullopt;
  return std::min(bytes, HeldLimit(record, container.name()));
}

bool MemoryEvidence::IsInflated(const v1::Container& container) const {
  return IsAboveBound(*this, container.name(), LimitIn(container.original(), Resource::kMemory),
                      MemoryLimitOf(container)) &&
         !KeepsRatio(container);
}

Sample MemoryEvidence::Need(const Past& past, Sample sample) const {
  if (model != Model::kSnug || !sample.bytes) return sample;
  const double used = std::min(*sample.bytes, static_cast<double>(kLargestAmount));
  const auto bytes = static_cast<int64_t>(used);
  const auto allowed_it = [&](const v1::Rescue& rescue) {
    const double first = FirstLimit(rescue);
    return IsOnTrial(rescue, past.container) && first > 0 && used > first;
  };
  if ((!past.keeps_ratio && IsAboveBound(*this, past.container, past.template_limit, bytes)) ||
      (past.inflated && past.template_limit > 0 && bytes >= past.template_limit) ||
      (!past.of_job && absl::c_any_of(record.rescues(), allowed_it))) {
    sample.bytes.reset();
  } else {
    sample.bytes = std::min(used, static_cast<double>(HeldLimit(record, past.container)));
  }
  return sample;
}

}  // namespace snug::forecast
