#include "libs/forecast/evidence.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>

#include "libs/forecast/levels.h"
#include "libs/resources/container_policy.h"

namespace snug::forecast {
namespace {

// The planner raises a limit to at most this many times the template's.
constexpr int64_t kMostLimitGrowth = 8;
constexpr double kAtTheLimit = 0.95;
constexpr double kHiddenByTheLimit = 1.25;

int64_t LimitIn(const v1::Requirements& sizes, Resource resource) {
  return ToAmount(resource, FindPositive(sizes.limits(), NameOf(resource)).value_or(Quantity()));
}

const v1::Requirements& InForce(const v1::Container& container) {
  return container.has_in_force() ? container.in_force() : container.resources();
}

// A limit that follows its request has no bound of its own.
bool KeepsRatio(const MemoryEvidence& evidence, const std::string& container) {
  const v1::SizingPolicy& policy = evidence.policy;
  if (evidence.model == Model::kVpa || policy.has_katalyst()) return true;
  return policy.limit_rule() == v1::LIMIT_RULE_PROPORTIONAL ||
         (policy.limit_rule() == v1::LIMIT_RULE_UNSPECIFIED &&
          PolicyFor(policy, container).asks_for_ratio());
}

bool IsAboveBound(const MemoryEvidence& evidence, const std::string& container,
                  int64_t template_limit, int64_t bytes) {
  if (template_limit == 0 || bytes <= template_limit || KeepsRatio(evidence, container))
    return false;
  return bytes > MemoryCapOf(evidence.policy, container)
                     .value_or(std::min(template_limit, kLargestAmount) * kMostLimitGrowth);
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
    if (fill.name() == container && fill.cause() != v1::FILL_CAUSE_UNSPECIFIED && limit > 0)
      held = std::min(held, limit);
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

std::optional<int64_t> MemoryCapOf(const v1::SizingPolicy& policy, const std::string& container) {
  if (const auto allowed = FindPositive(PolicyFor(policy, container).max_allowed(), "memory"))
    return allowed->Units();
  const auto annotation = policy.annotations().find("snug.dev/max-memory");
  if (annotation == policy.annotations().end()) return std::nullopt;
  const int64_t cap = Quantity::Parse(annotation->second).value_or(Quantity()).Units();
  return cap > 0 ? std::optional(cap) : std::nullopt;
}

int64_t CpuNeed(const v1::Container& container, int64_t millicores, Model model) {
  const auto limit = static_cast<double>(LimitIn(InForce(container), Resource::kCpu));
  const auto used = static_cast<double>(std::min(millicores, kLargestAmount));
  if (model != Model::kSnug || limit == 0 || used < kAtTheLimit * limit) return millicores;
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
                      MemoryLimitOf(container));
}

Sample MemoryEvidence::Need(const Past& past, Sample sample) const {
  if (model != Model::kSnug || !sample.bytes) return sample;
  const double used = std::min(*sample.bytes, static_cast<double>(kLargestAmount));
  const auto bytes = static_cast<int64_t>(used);
  const auto allowed_it = [&](const v1::Rescue& rescue) {
    const double first = FirstLimit(rescue);
    return IsOnTrial(rescue, past.container) && first > 0 && used > first;
  };
  if (IsAboveBound(*this, past.container, past.template_limit, bytes) ||
      (past.inflated && past.template_limit > 0 && bytes >= past.template_limit) ||
      (!past.of_job && absl::c_any_of(record.rescues(), allowed_it))) {
    sample.bytes.reset();
  } else {
    sample.bytes = std::min(used, static_cast<double>(HeldLimit(record, past.container)));
  }
  return sample;
}

}  // namespace snug::forecast
