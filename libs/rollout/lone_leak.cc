#include "libs/rollout/lone_leak.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/decision.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/rollout/fills.h"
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
};

Quantity Bytes(int64_t bytes) { return FromAmount(kMemory, bytes >> 20 << 20); }

void Climb(const Spread& spread, const Observed& observed, v1::Fill& fill) {
  const double step = static_cast<double>(spread.most) / FromProto(fill.first_limit()).ToDouble();
  const bool named = fill.cause() != v1::FILL_CAUSE_UNSPECIFIED;
  // It has started again, or a new pod has taken over.
  const bool starts =
      fill.since_unix_seconds() == 0 || step < 1 / kJump || (!named && step > kJump);
  if (!starts && step < kStep) return;
  if (starts) fill.set_since_unix_seconds(observed.Seconds());
  if (starts && !named) *fill.mutable_held_limit() = ToProto(Bytes(spread.most));
  *fill.mutable_first_limit() = ToProto(Bytes(spread.most));
  fill.set_seen_unix_seconds(observed.Seconds());
  const Quantity held = FromProto(fill.held_limit());
  // A program may take a while to warm up.
  if (named || spread.most < 2 * held.Units() ||
      planner::Since(fill.since_unix_seconds(), observed.now) <
          6 * FromProto(observed.settings().quick_oom()))
    return;
  fill.set_cause(v1::FILL_CAUSE_LEAK);
  fill.set_why(
      absl::StrCat("one replica's memory use keeps growing while the others' does not, which Snug "
                   "takes for a leak; use above ",
                   held.ToString(), " is not learned"));
}

bool IsOver(const v1::Fill& fill, const Spread& spread, bool stands_out, const Observed& observed) {
  if (static_cast<double>(spread.next) >= 0.8 * FromProto(fill.held_limit()).ToDouble())
    return true;
  if (fill.cause() == v1::FILL_CAUSE_UNSPECIFIED) return !stands_out;
  const double step = static_cast<double>(spread.most) / FromProto(fill.first_limit()).ToDouble();
  // A leak takes its next step in far less time than all the earlier ones took.
  const absl::Duration patience =
      absl::Seconds(fill.seen_unix_seconds() - fill.since_unix_seconds()) +
      FromProto(observed.settings().longest_cure());
  return stands_out && step < kStep && step >= 1 / kJump &&
         spread.highest->running_unix_seconds() <= fill.seen_unix_seconds() &&
         planner::Since(fill.seen_unix_seconds(), observed.now) > patience;
}

void Update(const std::string& name, const Spread& spread, const Observed& observed,
            v1::SizingRecord& record) {
  const v1::Fill* fill = FindNamed(record.fills(), name);
  if (spread.next == 0 || (fill != nullptr && !IsOfLoneLeak(*fill, *spread.highest))) return;
  const bool stands_out = spread.most >= std::max(2 * spread.next, kLeastBytes);
  if (fill == nullptr) {
    const std::optional<Quantity> limit = planner::TemplateLimit(*spread.highest, kMemory);
    // Nearer to the limit, kills tell sooner.
    if (!stands_out || (limit && 2 * spread.most > limit->Units())) return;
  } else if (IsOver(*fill, spread, stands_out, observed)) {
    return ForgetFill(name, record);
  }
  if (stands_out) Climb(spread, observed, Named(*record.mutable_fills(), name));
}

}  // namespace

void UpdateLoneLeaks(const Observed& observed, v1::SizingRecord& record) {
  std::map<std::string, Spread> spreads;
  for (const ObservedPod& pod : observed.pods) {
    for (const v1::Container& container : pod.pod->containers()) {
      const int64_t bytes = SignsOf(pod.signs, container).memory_bytes.value_or(0);
      if (!pod.IsAlive() || bytes == 0 ||
          !Controls(PolicyFor(*observed.inputs.policy, container.name()), kMemory))
        continue;
      Spread& spread = spreads[container.name()];
      spread.next = std::max(spread.next, std::min(spread.most, bytes));
      if (bytes > spread.most) spread = {&container, bytes, spread.next};
    }
  }
  for (const auto& [name, spread] : spreads) Update(name, spread, observed, record);
}

bool HasOutgrownRequest(const v1::Container& container, const Signs& signs) {
  const int64_t bytes = signs.memory_bytes.value_or(0);
  return bytes >= kLeastBytes &&
         bytes > SizeOf(container.resources(), kMemory).request.value_or(Quantity()).Units();
}

bool IsOfLoneLeak(const v1::Fill& fill, const v1::Container& container) {
  const Quantity held = FromProto(fill.held_limit());
  const std::optional<Quantity> limit = planner::TemplateLimit(container, kMemory);
  return held.IsPositive() && (!limit || held < *limit);
}

}  // namespace snug::rollout
