#include "libs/rollout/fills.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "libs/apis/enrolment.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/evidence.h"
#include "libs/resources/container_policy.h"
#include "libs/rollout/limit_evidence.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {
namespace {

constexpr Resource kMemory = Resource::kMemory;
// Advice raises a limit by 15% at a time, so this is two more raises.
constexpr double kFollowed = 1.25;
// A cache sits at its limit, and a leak is mostly seen on its way there.
constexpr double kSitsAtLimit = 0.93;

std::string Why(v1::FillCause cause, const Quantity& limit) {
  const char* what = "a leak";
  if (cause == v1::FILL_CAUSE_CACHE) what = "a cache";
  if (cause == v1::FILL_CAUSE_HEAP) what = "a heap that follows its limit";
  return absl::StrCat("its memory use fills each raised limit, which Snug takes for ", what,
                      "; use alone raises the limit no further than ", limit.ToString());
}

void Name(v1::FillCause cause, const Quantity& limit, v1::Fill& fill) {
  fill.set_cause(cause);
  fill.set_why(Why(cause, limit));
  *fill.mutable_held_limit() = ToProto(limit);
}

bool WasKilledSince(const v1::Fill& fill, const v1::Container& container) {
  return container.oom_kill().killed_unix_seconds() >= fill.since_unix_seconds();
}

v1::FillCause CauseOf(const v1::Fill& fill, const v1::Container& container, double share,
                      const planner::PlanInputs& inputs) {
  if (WasKilledSince(fill, container)) return v1::FILL_CAUSE_LEAK;
  // A heap takes a new limit in when it starts.
  if (planner::SizesHeapByLimit(planner::RuntimeOf(container, inputs)) ||
      container.running_unix_seconds() > fill.since_unix_seconds())
    return v1::FILL_CAUSE_HEAP;
  return share >= kSitsAtLimit ? v1::FILL_CAUSE_CACHE : v1::FILL_CAUSE_LEAK;
}

void Watch(const v1::Container& container, int64_t bytes, const Observed& observed,
           v1::SizingRecord& record) {
  const planner::PlanInputs& inputs = observed.inputs;
  const Quantity limit = LimitInForce(container, kMemory).value();
  const double share = static_cast<double>(bytes) / limit.ToDouble();
  const bool known_heap =
      planner::RuntimeOf(container, inputs).heap_follows_limit() && share >= kSitsAtLimit;
  if ((limit <= planner::TemplateLimit(container, kMemory) && !known_heap) ||
      limit > planner::BoundOnLimit(container, kMemory, inputs).most)
    return;
  v1::Fill& fill = Named(*record.mutable_fills(), container.name());
  if (fill.has_climb()) return;
  if (fill.since_unix_seconds() == 0) {
    *fill.mutable_first_limit() = ToProto(limit);
    fill.set_since_unix_seconds(observed.Seconds());
  }
  // Seldom, as each time is a write.
  if (planner::Since(fill.seen_unix_seconds(), observed.now) >=
      FromProto(observed.settings().longest_rescue()) / 8)
    fill.set_seen_unix_seconds(observed.Seconds());
  if (fill.cause() != v1::FILL_CAUSE_UNSPECIFIED) return;
  if (known_heap) {
    Name(v1::FILL_CAUSE_HEAP, limit, fill);
  } else if (static_cast<double>(bytes) >= kFollowed * FromProto(fill.first_limit()).ToDouble()) {
    Name(CauseOf(fill, container, share, inputs), limit, fill);
  }
}

bool HasGivenUp(const v1::SizingRecord& record, const std::string& container) {
  return absl::c_any_of(record.rescues(), [&](const v1::Rescue& rescue) {
    return rescue.name() == container && rescue.gave_up_unix_seconds() != 0;
  });
}

}  // namespace

void UpdateFills(const Observed& observed, v1::SizingRecord& record) {
  EraseIf(*record.mutable_fills(), [&](const v1::Fill& fill) {
    return !planner::IsCurrent(fill, observed.settings(), observed.now) ||
           (fill.taken_back() && !HasGivenUp(record, fill.name()));
  });
  for (const ObservedPod& pod : observed.pods) {
    for (const v1::Container& container : pod.pod->containers()) {
      const v1::ContainerPolicy& rules = PolicyFor(*observed.inputs.policy, container.name());
      const std::optional<Quantity> limit = LimitInForce(container, kMemory);
      if (!pod.IsAlive() || !limit || !planner::TemplateLimit(container, kMemory) ||
          !Controls(rules, kMemory) || rules.leaves_limits())
        continue;
      // The kernel would have dropped a cache.
      if (const v1::Fill* fill = FindNamed(record.fills(), container.name());
          fill != nullptr && fill->cause() == v1::FILL_CAUSE_CACHE &&
          WasKilledSince(*fill, container))
        Name(v1::FILL_CAUSE_LEAK, FromProto(fill->held_limit()),
             Named(*record.mutable_fills(), container.name()));
      const int64_t bytes = SignsOf(pod.signs, container).memory_bytes.value_or(0);
      // With a raise of its own, its kills tell what becomes of that.
      if (IsNear(bytes, *limit) &&
          planner::FindRaise(record, container.name(), kMemory, pod.pod->meta().uid(),
                             observed.settings(), observed.now) == nullptr)
        Watch(container, bytes, observed, record);
    }
  }
}

bool IsNearRaisedLimit(const v1::Container& container, const Signs& signs) {
  const std::optional<Quantity> limit = LimitInForce(container, kMemory);
  return limit && IsNear(signs.memory_bytes.value_or(0), *limit) &&
         (limit > planner::TemplateLimit(container, kMemory) ||
          container.runtime().heap_follows_limit());
}

void NameALeak(const v1::Container& container, const Quantity& limit, const Observed& observed,
               v1::SizingRecord& record) {
  const planner::PlanInputs& inputs = observed.inputs;
  const bool heap = planner::RuntimeOf(container, inputs).heap_follows_limit();
  const planner::LimitCap bound = planner::BoundOnLimit(container, kMemory, inputs);
  // Use up to a limit that has cured is need.
  Quantity held = planner::TemplateLimit(container, kMemory).value();
  if (const v1::Rescue* cured =
          planner::FindRaise(container.name(), kMemory, "", inputs, observed.now))
    held =
        std::max(held, std::min(bound.most, SizeOf(cured->least(), kMemory).limit.value_or(held)));
  v1::Fill& fill = Named(*record.mutable_fills(), container.name());
  fill.clear_climb();
  fill.set_since_unix_seconds(observed.Seconds());
  fill.set_seen_unix_seconds(observed.Seconds());
  fill.set_cause(heap ? v1::FILL_CAUSE_HEAP : v1::FILL_CAUSE_LEAK);
  fill.set_taken_back(true);
  *fill.mutable_held_limit() = ToProto(held);
  fill.set_why(absl::StrCat("is still OOM-killed at ", limit.ToString(), ", which Snug takes for ",
                            heap ? "a heap that follows its limit" : "a leak",
                            "; the limit goes back to ", held.ToString(),
                            ". If it does need more, raise ",
                            bound.is_stated ? bound.source : apis::kMaxMemoryAnnotation));
}

void ForgetFill(const std::string& container, v1::SizingRecord& record) {
  EraseIf(*record.mutable_fills(), [&](const v1::Fill& fill) { return fill.name() == container; });
}

}  // namespace snug::rollout
