#include "libs/planner/bounds/limit_rule.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "libs/apis/enrolment.h"
#include "libs/apis/memory_peaks.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/evidence.h"
#include "libs/resources/conditions.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/first_size.h"
#include "libs/resources/limits.h"

namespace snug::planner {

bool IsOwnAdvice(const v1::SizingPolicy& policy) {
  return absl::c_any_of(policy.status().conditions(), [](const v1::Condition& condition) {
    return condition.reason() == kOwnAdviceReason;
  });
}

bool KeepsRatio(const v1::Container& container, Resource resource, const PlanInputs& inputs) {
  return apis::KeepsRatio(*inputs.policy, inputs.limit_settings, container, resource,
                          IsOwnAdvice(*inputs.policy));
}

std::optional<Quantity> TemplateLimit(const v1::Container& container, Resource resource) {
  const std::optional<Quantity> present =
      FindPositive(container.resources().limits(), NameOf(resource));
  if (!present) return std::nullopt;
  const std::optional<Quantity> first = FirstSize(container, resource).limit;
  return first > Quantity() ? first : present;
}

Quantity LimitByRatio(const v1::Container& container, Resource resource, const Quantity& request) {
  // Scaling from the first size keeps roundings and caps from adding up over many resizes.
  const Size first = FirstSize(container, resource);
  // There is no ratio to keep if the first request is lost, or the limit was added later.
  if (!first.limit || !first.limit->IsPositive())
    return std::max(request, SizeOf(container.resources(), resource).limit.value_or(request));
  if (!first.request || !first.request->IsPositive() || *first.request >= *first.limit)
    return request;
  return std::max(request, Proportion(resource, *first.limit, request, *first.request));
}

LimitCap BoundOnLimit(const v1::Container& container, Resource resource, const PlanInputs& inputs) {
  const std::string& name = NameOf(resource);
  const v1::ContainerPolicy& rules = PolicyFor(*inputs.policy, container.name());
  const Quantity first = TemplateLimit(container, resource).value();
  const char* annotation =
      resource == Resource::kCpu ? apis::kMaxCpuAnnotation : apis::kMaxMemoryAnnotation;
  const std::optional<Quantity> annotated = FindPositive(inputs.limit_settings.max, name);
  std::optional<Quantity> allowed = FindPositive(rules.max_allowed(), name);
  // Under the ratio it bounds the request, as in upstream's VPA. Until there is advice, that may
  // yet be Snug's own, and a raise keeps to the stricter reading.
  const bool may_be_own = inputs.policy->status().advice().empty() || IsOwnAdvice(*inputs.policy);
  if (allowed &&
      apis::KeepsRatio(*inputs.policy, inputs.limit_settings, container, resource, may_be_own))
    allowed = LimitByRatio(container, resource, allowed->AsStored());

  LimitCap cap{.reason = Reason::kLimitBound, .source = annotation};
  if (annotated && (!allowed || annotated <= allowed)) {
    cap.most = annotated->AsStored();
  } else if (allowed) {
    cap = {allowed->AsStored(), Reason::kMaxAllowed, "maxAllowed"};
  } else {
    // A minimum that the user has set needs no evidence.
    cap.most = std::max(
        {FromAmount(resource, Saturate(absl::int128(ToAmount(resource, first)) * kMostLimitGrowth)),
         ClampToAllowed(rules, resource, first).AsStored(),
         ContainerRange(inputs.limit_ranges, resource).min.value_or(first)});
    cap.is_stated = false;
    cap.source = absl::StrCat("the default of ", annotation, ", which is ", kMostLimitGrowth,
                              " times the template's limit");
  }
  cap.most = std::max(cap.most, first);
  return cap;
}

LimitCap BoundOnUse(const v1::Container& container, Resource resource, const PlanInputs& inputs,
                    absl::Time now) {
  LimitCap cap = BoundOnLimit(container, resource, inputs);
  if (resource != Resource::kMemory) return cap;
  const Quantity first = TemplateLimit(container, resource).value();
  const Quantity asked = std::max(
      first,
      ClampToAllowed(PolicyFor(*inputs.policy, container.name()), resource, first).AsStored());
  const v1::Fill* fill = FillVerdict(container.name(), inputs, now);
  const bool follows = RuntimeOf(container, inputs).heap_follows_limit();
  if (fill == nullptr && !follows) return cap;
  const Quantity held =
      follows || fill->taken_back() ? asked : std::max(asked, FromProto(fill->held_limit()));
  if (held >= cap.most) return cap;
  return {held, Reason::kUseFillsLimit, "use that would fill any limit"};
}

bool IsPastBound(const v1::Container& container, Resource resource, const PlanInputs& inputs) {
  const std::optional<Quantity> first = TemplateLimit(container, resource);
  const std::optional<Quantity> limit = SizeOf(container.resources(), resource).limit;
  return first && limit > first && !KeepsRatio(container, resource, inputs) &&
         limit > BoundOnLimit(container, resource, inputs).most;
}

std::optional<PastMemory> PastMemoryOf(const v1::Container& container, const PlanInputs& inputs,
                                       absl::Time now) {
  std::optional<PastMemory> past;
  const int64_t expires = inputs.history ? inputs.history->expires_unix_seconds() : 0;
  if (inputs.history && (expires == 0 || now < absl::FromUnixSeconds(expires))) {
    if (const auto* summary = FindNamed(inputs.history->containers(), container.name())) {
      past = PastMemory{.peak = Find(summary->peak(), "memory"),
                        .limit_floor = FromProto(summary->memory_limit_floor())};
    }
  }
  // Another recommender would leave the condition there for ever.
  if (!IsOwnAdvice(*inputs.policy)) return past;
  const std::optional<int64_t> noted = apis::PeakNotedFor(container.name(), *inputs.policy);
  if (!noted) return past;
  const Quantity peak = FromAmount(Resource::kMemory, *noted);
  if (past && past->peak >= peak) return past;
  return PastMemory{.peak = peak,
                    .limit_floor = FromAmount(Resource::kMemory, apis::LimitFloorAbove(*noted))};
}

v1::RuntimeHint RuntimeOf(const v1::Container& container, const PlanInputs& inputs) {
  return apis::HintWith(inputs.limit_settings.runtimes, container);
}

bool SizesHeapByLimit(const v1::RuntimeHint& runtime) {
  return runtime.kind() != v1::RUNTIME_UNSPECIFIED && runtime.heap_bytes() == 0;
}

}  // namespace snug::planner
