#include "libs/sizing/fit.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/sizing/limit_ranges.h"
#include "libs/sizing/sleep.h"

namespace snug::sizing {
namespace {

constexpr int64_t kMemoryHeadroomPercent = 15;

// The limit that stands to `request` as the base's limit stands to its request.
Quantity ProportionalLimit(Resource resource, const Quantity& base_limit,
                           const std::optional<Quantity>& base_request, const Quantity& request) {
  if (!base_request || !base_request->IsPositive() || *base_request >= base_limit) return request;
  const absl::int128 scaled = absl::int128(ToAmount(resource, base_limit)) *
                              ToAmount(resource, request) / ToAmount(resource, *base_request);
  return std::max(request, FromAmount(resource, Saturate(scaled)));
}

// Fits one resource of one container.
class Fitter {
 public:
  Fitter(const v1::Container& container, Resource resource, const Surroundings& around,
         bool stay_guaranteed, Steps& steps)
      : container_(container),
        resource_(resource),
        around_(around),
        policy_(PolicyFor(*around.policy, container.name())),
        present_(SizeOf(container.resources(), resource)),
        range_(ContainerRange(around.limit_ranges, resource)),
        stay_guaranteed_(stay_guaranteed),
        steps_(steps) {}

  Size Fit(const v1::ContainerAdvice& advice) {
    const std::optional<Quantity> target = FindPositive(advice.target(), NameOf(resource_));
    if (!target || !Controls(policy_, resource_)) return present_;

    // Another recommender's advice may not have been clamped, or the policy may be newer than it.
    const Quantity allowed = ClampToAllowed(policy_, resource_, *target).AsStored();
    const Quantity request = Bound(allowed, range_.Clamp(allowed), Reason::kLimitRange,
                                   "request is bound by a LimitRange");
    const Size size = present_.limit && present_.limit->IsPositive()
                          ? WithLimit(request, *present_.limit)
                          : Size{.request = request, .limit = present_.limit};
    if (size == present_ || around_.stage == Stage::kAdmission) return size;

    if (absl::c_linear_search(container_.restarts_on_resize(), NameOf(resource_))) {
      return Keep(Reason::kWouldRestart, "stays, as its resizePolicy would restart the container");
    }
    if (around_.stale && (size.request < present_.request || size.limit < present_.limit)) {
      return Keep(Reason::kStaleView, "does not shrink while Snug is out of sync");
    }
    return size;
  }

 private:
  Size WithLimit(Quantity request, const Quantity& present_limit) {
    if (policy_.leaves_limits() && stay_guaranteed_) {
      if (request == present_limit) return present_;
      return Keep(Reason::kQosClass,
                  "stays, as a Guaranteed pod's request moves only with its limit");
    }
    const Quantity limit =
        policy_.leaves_limits() ? present_limit : NewLimit(request, present_limit);
    request = Bound(request, std::min(request, limit), Reason::kOwnLimit,
                    "request is bound by the container's limit");
    request = Bound(request,
                    std::max(request, range_.SmallestRequest(resource_, limit).value_or(request)),
                    Reason::kLimitRange, "request is bound by a LimitRange's ratio");
    return {.request = stay_guaranteed_ ? limit : request, .limit = limit};
  }

  Quantity ScaledLimit(const Quantity& request, const Quantity& present_limit) const {
    if (stay_guaranteed_) return request;
    // Scaling from the first size keeps roundings and caps from adding up over many resizes.
    const Size original = SizeOf(container_.original(), resource_);
    if (original.limit && original.limit->IsPositive()) {
      return ProportionalLimit(resource_, *original.limit, original.request, request);
    }
    // There is no ratio to keep if the first request is lost, or the limit was added later.
    if (container_.has_original() || IsLeftBySleep(container_, resource_))
      return std::max(request, present_limit);
    return ProportionalLimit(resource_, present_limit, present_.request, request);
  }

  Quantity NewLimit(const Quantity& request, const Quantity& present_limit) {
    const Quantity scaled = ScaledLimit(request, present_limit);
    const Quantity capped =
        std::min(range_.Clamp(scaled), range_.LargestLimit(resource_, request).value_or(scaled));
    const Quantity limit =
        Bound(scaled, capped, Reason::kLimitRange, "limit is bound by a LimitRange");
    if (resource_ != Resource::kMemory || around_.stage == Stage::kAdmission) return limit;
    return Bound(
        limit,
        std::max(limit,
                 std::min(present_limit,
                          SafeMemoryLimit(container_.name(), around_).value_or(present_limit))),
        Reason::kMemoryInUse, "limit stays clear of what the container may be using");
  }

  // Returns `bounded`, and says why if it is not what was wanted.
  Quantity Bound(const Quantity& wanted, const Quantity& bounded, Reason reason,
                 absl::string_view why) {
    if (bounded != wanted) Note(reason, why);
    return bounded;
  }

  Size Keep(Reason reason, absl::string_view why) {
    Note(reason, why);
    return present_;
  }

  void Note(Reason reason, absl::string_view why) {
    steps_.push_back({reason, container_.name(), absl::StrCat(NameOf(resource_), " ", why)});
  }

  const v1::Container& container_;
  const Resource resource_;
  const Surroundings& around_;
  const v1::ContainerPolicy& policy_;
  const Size present_;
  const Range range_;
  const bool stay_guaranteed_;
  Steps& steps_;
};

}  // namespace

std::optional<Quantity> SafeMemoryLimit(const std::string& container, const Surroundings& around) {
  const auto use = around.memory_in_use_bytes.find(container);
  if (use == around.memory_in_use_bytes.end()) return std::nullopt;
  return FromAmount(Resource::kMemory,
                    Saturate(absl::int128(use->second) * (100 + kMemoryHeadroomPercent) / 100));
}

v1::Pod FitAdvice(const v1::Pod& pod, const Surroundings& around, bool stay_guaranteed,
                  Steps& steps) {
  v1::Pod fitted = pod;
  for (v1::Container& container : *fitted.mutable_containers()) {
    const v1::ContainerAdvice* advice =
        FindNamed(around.policy->status().advice(), container.name());
    if (advice == nullptr || !IsLongLived(container)) continue;

    v1::Requirements after = container.resources();
    for (const Resource resource : kResources) {
      SetSize(after, resource,
              Fitter(container, resource, around, stay_guaranteed, steps).Fit(*advice));
    }
    if (SameSizes(container.resources(), after)) continue;
    steps.push_back(AdvisedStep(container, after, *around.policy));
    RememberOriginal(container);
    *container.mutable_resources() = std::move(after);
  }
  return fitted;
}

Step AdvisedStep(const v1::Container& container, const v1::Requirements& after,
                 const v1::SizingPolicy& policy) {
  return {Reason::kAdvised, container.name(),
          absl::StrCat("from ", Describe(container.resources()), " to ", Describe(after), " as ",
                       policy.meta().name(), " advises")};
}

void RememberOriginal(v1::Container& container) {
  if (container.has_original()) return;
  v1::Requirements& original = *container.mutable_original();
  for (const Resource resource : kResources) {
    if (!IsLeftBySleep(container, resource))
      SetSize(original, resource, SizeOf(container.resources(), resource));
  }
}

}  // namespace snug::sizing
