#include "libs/rollout/lone_leak.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/decision.h"
#include "libs/resources/container_policy.h"
#include "libs/rollout/fills.h"
#include "libs/rollout/limit_evidence.h"
#include "libs/rollout/record_entries.h"
#include "libs/workloads/kinds.h"

namespace snug::rollout {
namespace {

constexpr Resource kMemory = Resource::kMemory;
// Less than this inflates nothing much.
constexpr int64_t kLeastBytes = int64_t{256} << 20;
// Growth is followed in steps of at least the first. One of more than the second is a new level.
constexpr double kStep = 1.25;
constexpr double kJump = 1.8;

struct Replica {
  const v1::Pod* pod;
  const v1::Container* container;
  int64_t bytes;

  bool IsRunOf(const v1::Climb& climb) const {
    return pod->meta().uid() == climb.pod_uid() &&
           container->restart_count() == climb.restart_count();
  }
  double GrowthSince(const v1::Climb& climb) const {
    return static_cast<double>(bytes) / FromProto(climb.to()).ToDouble();
  }
  v1::Quantity Use() const { return ToProto(FromAmount(kMemory, bytes >> 20 << 20)); }
};

// The measured containers of one name, the highest use first.
using Replicas = std::vector<Replica>;

// Its latest sample may be of the run before, and the fall from that would look like memory given
// back.
bool IsBetweenRuns(const v1::Container& container, const Observed& observed) {
  const int64_t running = container.running_unix_seconds();
  return running == 0 ||
         (container.restart_count() > 0 &&
          planner::Since(running, observed.now) < FromProto(observed.settings().start_timeout()));
}

bool StandsOut(const Replicas& replicas) {
  return replicas[0].bytes >= kLeastBytes &&
         (replicas.size() == 1 || replicas[0].bytes >= 2 * replicas[1].bytes);
}

bool IsNamed(const v1::Fill& fill) { return fill.cause() != v1::FILL_CAUSE_UNSPECIFIED; }

// A verdict keeps the use at which the leak first stood out, and the time of its last step.
void Begin(const Replica& replica, const Observed& observed, v1::Fill& fill) {
  if (!IsNamed(fill)) {
    fill.clear_held_limit();
    fill.clear_climb();
    fill.set_since_unix_seconds(observed.Seconds());
    fill.set_seen_unix_seconds(observed.Seconds());
    *fill.mutable_climb()->mutable_from() = replica.Use();
  }
  v1::Climb& climb = *fill.mutable_climb();
  *climb.mutable_to() = replica.Use();
  climb.set_pod_uid(replica.pod->meta().uid());
  climb.set_restart_count(replica.container->restart_count());
}

void TakeStep(const Replica& replica, const Observed& observed, v1::Fill& fill) {
  v1::Climb& climb = *fill.mutable_climb();
  if (FromProto(fill.held_limit()).IsZero()) *fill.mutable_held_limit() = climb.to();
  climb.set_step_seconds(observed.Seconds() - fill.seen_unix_seconds());
  *climb.mutable_to() = replica.Use();
  fill.set_seen_unix_seconds(observed.Seconds());

  const Quantity from = FromProto(climb.from());
  if (IsNamed(fill) || replica.bytes < 2 * from.Units() ||
      planner::Since(fill.since_unix_seconds(), observed.now) <
          FromProto(observed.settings().warm_up()))
    return;
  fill.set_cause(v1::FILL_CAUSE_LEAK);
  *fill.mutable_held_limit() = climb.from();
  fill.set_why(absl::StrCat(
      "one replica's memory use has kept growing while the others' has not, which Snug "
      "takes for a leak; use above ",
      from.ToString(), " is not learned"));
}

// How long the next step may take. A leak's takes a quarter longer than its last.
absl::Duration Patience(const v1::Fill& fill, const Replicas& replicas,
                        const v1::Settings& settings) {
  const absl::Duration next_step = 2 * absl::Seconds(fill.climb().step_seconds());
  const absl::Duration longest = FromProto(settings.longest_cure());
  if (!IsNamed(fill)) return std::min(next_step + FromProto(settings.blame_window()), longest);
  // After a restart, the verdict holds back no pod's need, and keeps the others from stale advice.
  const bool binds = replicas[0].bytes > FromProto(fill.held_limit()).Units();
  return next_step + (binds ? longest : FromProto(settings.retry_delay()));
}

bool IsDisproved(const v1::Fill& fill, const Replicas& replicas) {
  const v1::Climb& climb = fill.climb();
  const bool another_needs_as_much =
      replicas.size() > 1 && IsNear(replicas[1].bytes, FromProto(climb.from()));
  return another_needs_as_much || std::ranges::any_of(replicas, [&](const Replica& replica) {
           return replica.IsRunOf(climb) && replica.GrowthSince(climb) < 1 / kJump;
         });
}

// Returns whether the climb still matters.
bool Follow(const Replicas& replicas, const Observed& observed, v1::Fill& fill) {
  if (IsDisproved(fill, replicas)) return false;
  const Replica& highest = replicas[0];
  if (StandsOut(replicas)) {
    const double growth = highest.GrowthSince(fill.climb());
    if (!highest.IsRunOf(fill.climb()) || (!IsNamed(fill) && growth > kJump)) {
      Begin(highest, observed, fill);
    } else if (growth >= kStep) {
      TakeStep(highest, observed, fill);
    }
  } else if (!IsNamed(fill)) {
    return false;
  }
  if (planner::Since(fill.seen_unix_seconds(), observed.now) <=
      Patience(fill, replicas, observed.settings()))
    return true;
  // It is learned again, but a slower leak may yet show.
  fill.clear_held_limit();
  return !IsNamed(fill);
}

void Update(const std::string& name, const Replicas& replicas, const Observed& observed,
            v1::SizingRecord& record) {
  if (const v1::Fill* fill = FindNamed(record.fills(), name)) {
    if (fill->has_climb() && !Follow(replicas, observed, Named(*record.mutable_fills(), name)))
      ForgetFill(name, record);
    return;
  }
  const std::optional<Quantity> limit = planner::TemplateLimit(*replicas[0].container, kMemory);
  // Nearer to the limit, kills tell sooner.
  if (replicas.size() > 1 && StandsOut(replicas) &&
      (!limit || 2 * replicas[0].bytes <= limit->Units()))
    Begin(replicas[0], observed, Named(*record.mutable_fills(), name));
}

}  // namespace

void UpdateLoneLeaks(const Observed& observed, v1::SizingRecord& record) {
  std::map<std::string, Replicas> by_name;
  for (const ObservedPod& pod : observed.pods) {
    // A Job's run ends, and the next one needs as much again.
    if (!pod.IsAlive() || IsOrIsNamedAfter(pod.pod->meta().controller(), workloads::kJob)) continue;
    for (const v1::Container& container : pod.pod->containers()) {
      const int64_t bytes = SignsOf(pod.signs, container).memory_bytes.value_or(0);
      if (bytes > 0 && !IsBetweenRuns(container, observed) &&
          Controls(PolicyFor(*observed.inputs.policy, container.name()), kMemory))
        by_name[container.name()].push_back({pod.pod.get(), &container, bytes});
    }
  }
  for (auto& [name, replicas] : by_name) {
    std::ranges::sort(replicas, std::greater(), &Replica::bytes);
    Update(name, replicas, observed, record);
  }
}

bool HasOutgrownRequest(const v1::Container& container, const Signs& signs) {
  const int64_t bytes = signs.memory_bytes.value_or(0);
  return bytes >= kLeastBytes &&
         bytes > SizeOf(container.resources(), kMemory).request.value_or(Quantity()).Units();
}

}  // namespace snug::rollout
