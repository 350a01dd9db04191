#include "libs/rollout/lone_leak.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/decision.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/rollout/fills.h"
#include "libs/rollout/limit_evidence.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {
namespace {

constexpr Resource kMemory = Resource::kMemory;
// Less than this inflates nothing much.
constexpr int64_t kLeastBytes = int64_t{256} << 20;
// Growth is followed in steps of at least the first. One of more than the second is a new level.
constexpr double kStep = 1.25;
constexpr double kJump = 1.8;

// Of the containers of one name.
struct Spread {
  const v1::Container* highest = nullptr;
  int64_t most = 0;
  int64_t next = 0;
  // When the latest of them started; now if one is yet to.
  int64_t started = 0;
  bool all_measured = true;
};

Quantity Bytes(int64_t bytes) { return FromAmount(kMemory, bytes >> 20 << 20); }

bool IsNamed(const v1::Fill& fill) { return fill.cause() != v1::FILL_CAUSE_UNSPECIFIED; }

double GrowthSinceLastStep(const v1::Fill& fill, const Spread& spread) {
  return static_cast<double>(spread.most) / FromProto(fill.climb().to()).ToDouble();
}

void Begin(const Spread& spread, const Observed& observed, v1::Fill& fill) {
  fill.set_since_unix_seconds(observed.Seconds());
  fill.set_seen_unix_seconds(observed.Seconds());
  if (!IsNamed(fill)) {
    fill.clear_held_limit();
    fill.clear_climb();
    *fill.mutable_climb()->mutable_from() = ToProto(Bytes(spread.most));
  }
  *fill.mutable_climb()->mutable_to() = ToProto(Bytes(spread.most));
}

void TakeStep(const Spread& spread, const Observed& observed, v1::Fill& fill) {
  v1::Climb& climb = *fill.mutable_climb();
  if (!fill.has_held_limit()) *fill.mutable_held_limit() = climb.to();
  climb.set_step_seconds(observed.Seconds() - fill.seen_unix_seconds());
  *climb.mutable_to() = ToProto(Bytes(spread.most));
  fill.set_seen_unix_seconds(observed.Seconds());

  const Quantity from = FromProto(climb.from());
  if (IsNamed(fill) || spread.most < 2 * from.Units() ||
      planner::Since(fill.since_unix_seconds(), observed.now) <
          FromProto(observed.settings().warm_up()))
    return;
  fill.set_cause(v1::FILL_CAUSE_LEAK);
  *fill.mutable_held_limit() = climb.from();
  fill.set_why(
      absl::StrCat("one replica's memory use keeps growing while the others' does not, which Snug "
                   "takes for a leak; use above ",
                   from.ToString(), " is not learned"));
}

// A leak's next step takes a quarter longer than its last. A mere suspicion does not wait long.
bool HasLevelledOff(const v1::Fill& fill, const Spread& spread, const Observed& observed) {
  const v1::Settings& settings = observed.settings();
  const absl::Duration next_step = 2 * absl::Seconds(fill.climb().step_seconds());
  const absl::Duration longest = FromProto(settings.longest_cure());
  const absl::Duration patience =
      IsNamed(fill) ? next_step + longest
                    : std::min(next_step + FromProto(settings.blame_window()), longest);
  return planner::Since(fill.seen_unix_seconds(), observed.now) > patience &&
         (!IsNamed(fill) || spread.highest->running_unix_seconds() <= fill.seen_unix_seconds());
}

// Another replica needs as much, or the memory was given back without a restart.
bool IsDisproved(const v1::Fill& fill, const Spread& spread) {
  return IsNear(spread.next, FromProto(fill.climb().from())) ||
         (spread.all_measured && GrowthSinceLastStep(fill, spread) < 1 / kJump &&
          spread.started < fill.since_unix_seconds());
}

// Returns whether the climb goes on.
bool Follow(const Spread& spread, const Observed& observed, v1::Fill& fill) {
  if (!fill.has_climb()) {
    Begin(spread, observed, fill);
    return true;
  }
  const double growth = GrowthSinceLastStep(fill, spread);
  // It has started again, a new pod has taken over, or it has a new level.
  if (growth < 1 / kJump || (!IsNamed(fill) && growth > kJump)) {
    Begin(spread, observed, fill);
  } else if (growth >= kStep) {
    TakeStep(spread, observed, fill);
  } else if (HasLevelledOff(fill, spread, observed)) {
    if (IsNamed(fill)) return false;
    // It is learned, but a slower leak may yet show.
    fill.clear_held_limit();
  }
  return true;
}

void Update(const std::string& name, const Spread& spread, const Observed& observed,
            v1::SizingRecord& record) {
  const v1::Fill* fill = FindNamed(record.fills(), name);
  if (spread.next == 0 || (fill != nullptr && !fill->has_climb())) return;
  const bool stands_out = spread.most >= std::max(2 * spread.next, kLeastBytes);
  if (fill == nullptr) {
    const std::optional<Quantity> limit = planner::TemplateLimit(*spread.highest, kMemory);
    // Nearer to the limit, kills tell sooner.
    if (!stands_out || (limit && 2 * spread.most > limit->Units())) return;
  } else if (IsDisproved(*fill, spread) || (!stands_out && !IsNamed(*fill))) {
    return ForgetFill(name, record);
  }
  if (stands_out && !Follow(spread, observed, Named(*record.mutable_fills(), name)))
    ForgetFill(name, record);
}

}  // namespace

void UpdateLoneLeaks(const Observed& observed, v1::SizingRecord& record) {
  std::map<std::string, Spread> spreads;
  for (const ObservedPod& pod : observed.pods) {
    for (const v1::Container& container : pod.pod->containers()) {
      const int64_t bytes = SignsOf(pod.signs, container).memory_bytes.value_or(0);
      if (!pod.IsAlive() ||
          !Controls(PolicyFor(*observed.inputs.policy, container.name()), kMemory))
        continue;
      Spread& spread = spreads[container.name()];
      spread.next = std::max(spread.next, std::min(spread.most, bytes));
      const int64_t running = container.running_unix_seconds();
      spread.started = std::max(spread.started, running == 0 ? observed.Seconds() : running);
      spread.all_measured = spread.all_measured && bytes > 0;
      if (bytes > spread.most) spread.highest = &container;
      spread.most = std::max(spread.most, bytes);
    }
  }
  for (const auto& [name, spread] : spreads) Update(name, spread, observed, record);
}

bool HasOutgrownRequest(const v1::Container& container, const Signs& signs) {
  const int64_t bytes = signs.memory_bytes.value_or(0);
  return bytes >= kLeastBytes &&
         bytes > SizeOf(container.resources(), kMemory).request.value_or(Quantity()).Units();
}

}  // namespace snug::rollout
