#include "tools/worlds/checker.h"

#include <array>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/container_policy.h"
#include "libs/resources/pod_totals.h"
#include "simulation/harm.h"
#include "tools/worlds/extra_kills.h"
#include "tools/worlds/generator.h"
#include "tools/worlds/workloads.h"

namespace snug::worlds {
namespace {

using simulation::Happening;
using simulation::kMinute;
using simulation::Seconds;

constexpr Seconds kDay = kMinute * 60 * 24;
constexpr int kMostLimitGrowth = 8;
// Each of the model's changes, a canary, and as many again for growth and for harm.
constexpr size_t kMostResizesInADay = 48;
constexpr absl::Duration kSettledFor = absl::Hours(12);
constexpr Seconds kRecovery = 3 * kDay;
// Snug's own timeout, and a resync.
constexpr Seconds kLongestWait = 12 * kMinute;

// Such a workload's use has not been steady, whatever its demand.
bool TellsOfShortage(const std::string& event) {
  return absl::c_any_of(std::array{"Throttled", "Rescued", "NodeFull", "ResourceQuota"},
                        [&](const char* reason) { return event.starts_with(reason); });
}

bool IsDown(const simulation::Pod& pod) { return !pod.object.ready(); }

bool WouldRestart(const simulation::Pod& pod) {
  return absl::c_any_of(pod.object.containers(), [](const v1::Container& container) {
    return container.running_unix_seconds() != 0 &&
           absl::c_any_of(kResources, [&](Resource resource) {
             return RestartsFor(container, resource) && SizeOf(container.resources(), resource) !=
                                                            SizeOf(container.in_force(), resource);
           });
  });
}

bool WasJustKilled(const simulation::Pod& pod, Seconds now) {
  return absl::c_any_of(pod.object.containers(), [&](const v1::Container& container) {
    return now - container.oom_kill().killed_unix_seconds() <= 10 * kMinute;
  });
}

// Empty if it is within them.
std::string BoundBrokenBy(const Size& size, const Size& first, const std::optional<Quantity>& least,
                          const std::optional<Quantity>& most) {
  if (size.limit.has_value() != first.limit.has_value()) return "a limit has come or gone";
  if (size.limit < first.limit) return "the limit is below the template's";
  if (size.request < std::min(first.request, least)) return "the request is below minAllowed";
  if (most && size.request > std::max(first.request, most))
    return "the request is above maxAllowed";
  if (!size.limit || !first.limit) return "";
  const Quantity grown =
      Quantity::FromNanos(first.limit->nanos() * kMostLimitGrowth, Notation::kDecimal);
  return size.limit > std::max({first.limit, least, std::optional(most.value_or(grown))})
             ? "the limit is above its bound"
             : "";
}

}  // namespace

Checker::Checker(const simulation::Scenario& scenario) : scenario_(scenario) {}

void Checker::Note(const std::string& rule, const simulation::Workload& workload,
                   const std::string& what) {
  const std::string name = workload.Name();
  if (absl::c_none_of(violations_,
                      [&](auto& each) { return each.rule == rule && each.workload == name; }))
    violations_.push_back({rule, name, now_, what});
}

const v1::SizingPolicy& Checker::VpaOf(const Pod& pod) const {
  return scenario_.vpas.at(
      static_cast<size_t>(&pod.owner->workload() - scenario_.workloads.data()));
}

bool Checker::WasOutOfAction(absl::Duration within) const {
  const absl::Time now = absl::FromUnixSeconds(now_);
  return absl::c_any_of(scenario_.outages, [&](const simulation::Outage& outage) {
    return outage.of != simulation::Outage::Of::kWebhook && outage.from <= now &&
           now < outage.until + within;
  });
}

void Checker::OnHappening(const simulation::World& world, const Happening& happening) {
  now_ = world.now();
  if (happening.pod == nullptr) return;
  const Pod& pod = *happening.pod;
  const simulation::Workload& workload = pod.owner->workload();
  switch (happening.kind) {
    case Happening::Kind::kRefused:
      if (world.admission().CheckNew(pod.owner->pod_template()).ok())
        Note("Invalid", workload,
             "a new pod is refused, and its template would not be: " + happening.detail);
      break;
    case Happening::Kind::kResizeRefused:
      // What is left of a quota cannot be known without the watcher.
      if (!WasOutOfAction(absl::ZeroDuration()) || !happening.detail.starts_with("exceeded quota"))
        Note("Invalid", workload, "a resize is refused: " + happening.detail);
      break;
    case Happening::Kind::kEvent:
      if (TellsOfShortage(happening.detail)) short_at_[workload.Name()] = now_;
      break;
    case Happening::Kind::kUnrest:
      Note("Settles", workload, "Snug writes without end for " + pod.name());
      break;
    case Happening::Kind::kCreated:
      CheckBounds(pod);
      break;
    case Happening::Kind::kResized:
      CheckBounds(pod);
      CheckPace(pod);
      if (VpaOf(pod).mode() == v1::UPDATE_MODE_INITIAL)
        Note("Budget", workload, "resized in mode Initial");
      if (WouldRestart(pod)) CheckRestart(pod);
      break;
    case Happening::Kind::kEvicted:
      CheckPace(pod);
      CheckEviction(pod);
      CheckRestart(pod);
      break;
    case Happening::Kind::kReplaced:
      CheckReplacement(pod);
      break;
    default:
      break;
  }
}

void Checker::CheckBounds(const Pod& pod) {
  for (int i = 0; i < pod.object.containers_size(); ++i) {
    const v1::Container& container = pod.object.containers(i);
    const v1::ContainerPolicy& policy = PolicyFor(VpaOf(pod), container.name());
    for (const Resource resource : kResources) {
      const std::string& name = NameOf(resource);
      const std::string broken =
          BoundBrokenBy(SizeOf(container.resources(), resource),
                        SizeOf(pod.owner->pod_template().containers(i).resources(), resource),
                        Find(policy.min_allowed(), name), Find(policy.max_allowed(), name));
      if (!broken.empty())
        Note("Bounds", pod.owner->workload(),
             absl::StrCat(pod.name(), ": ", container.name(), ", ", name, ": ", broken));
    }
  }
}

void Checker::CheckPace(const Pod& pod) {
  const simulation::Workload& workload = pod.owner->workload();
  std::deque<Seconds>& times = resizes_[pod.object.meta().uid()];
  times.push_back(now_);
  while (now_ - times.front() >= kDay) times.pop_front();
  if (times.size() > kMostResizesInADay)
    Note("Budget", workload,
         absl::StrCat(pod.name(), " is resized ", times.size(), " times in a day"));
  if (HasShape(workload, Shape::kSteady) && now_ - short_at_[workload.Name()] > kRecovery &&
      absl::FromUnixSeconds(now_) > scenario_.End() - kSettledFor)
    Note("Settles", workload, pod.name() + " still changes under steady demand");
}

void Checker::CheckEviction(const Pod& pod) {
  const simulation::Workload& workload = pod.owner->workload();
  const v1::UpdateMode mode = VpaOf(pod).mode();
  if (mode != v1::UPDATE_MODE_RECREATE && mode != v1::UPDATE_MODE_IN_PLACE_OR_RECREATE)
    Note("Budget", workload, "evicted in a mode that forbids it");
  if (pod.node != nullptr && (pod.owner->is_job() || !pod.object.do_not_disrupt().empty()))
    Note("Budget", workload, "a Job's pod, or a marked one, is evicted");
  const bool is_custom = workload.object.group().find('.') != std::string::npos;
  if (is_custom && (!workload.custom.has_scale || !workload.custom.links.empty()))
    Note("Budget", workload, "a pod is evicted whose controller has no scale subresource");
}

// Two show what the operator does, and each of the other pods may have been sized by then.
void Checker::CheckReplacement(const Pod& pod) {
  if (WasOutOfAction(absl::ZeroDuration())) return;
  const simulation::Workload& workload = pod.owner->workload();
  std::deque<Seconds>& times = replacements_[workload.Name()];
  times.push_back(now_);
  while (now_ - times.front() >= 7 * kDay) times.pop_front();
  if (std::ssize(times) > 2 + pod.owner->replicas())
    Note("Owner", workload, absl::StrCat("it replaces ", times.size(), " sized pods in a week"));
}

void Checker::CheckRestart(const Pod& pod) {
  if (WasJustKilled(pod, now_)) return;
  const v1::Settings& settings = *scenario_.settings;
  const simulation::Controller& owner = *pod.owner;
  const double cost = 1 / settings.restarts_per_second();
  restarts_paid_until_ = std::max(restarts_paid_until_, static_cast<double>(now_)) + cost;
  if (restarts_paid_until_ - static_cast<double>(now_) >
      cost * static_cast<double>(settings.restart_burst()))
    Note("Budget", owner.workload(), "the cluster's rate of restarts is passed");
  if (IsDown(pod)) return;
  const int64_t up =
      absl::c_count_if(owner.pods(), [](const auto& each) { return !IsDown(*each); }) - 1;
  if (owner.replicas() < settings.min_replicas() ||
      owner.replicas() - up > std::max<int64_t>(owner.replicas() / 2, 1))
    Note("Budget", owner.workload(),
         absl::StrCat("a restart leaves ", up, " of ", owner.replicas(), " pods ready"));
}

void Checker::OnMinute(const simulation::World& world) {
  now_ = world.now();
  for (const simulation::Controller& workload : world.workloads()) {
    for (const auto& pod : workload.pods()) {
      if (pod->node == nullptr && !pod->IsFinished()) CheckPending(world, *pod);
      const Seconds deferred = pod->object.resize_deferred_unix_seconds();
      if (deferred != 0 && now_ - deferred > kLongestWait &&
          !WasOutOfAction(absl::Seconds(kLongestWait)))
        Note("Pending", workload.workload(), "the resize of " + pod->name() + " stays Deferred");
    }
  }
}

void Checker::CheckPending(const simulation::World& world, const Pod& pod) {
  Pod as_written = pod;
  as_written.charged = simulation::Amounts::Of(ChargedRequests(pod.owner->pod_template()));
  const std::string& uid = pod.object.meta().uid();
  if (!world.CouldSchedule(as_written) || WasOutOfAction(absl::ZeroDuration())) {
    could_run_since_.erase(uid);
  } else if (now_ - could_run_since_.try_emplace(uid, now_).first->second > kLongestWait) {
    Note("Pending", pod.owner->workload(), pod.name() + " is Pending, and its template would run");
  }
}

void Checker::Compare(const simulation::Outcome& snug, const simulation::Outcome& unchanged) {
  using Kind = simulation::Harm::Kind;
  now_ = 0;
  const bool pools_grow = scenario_.pools.front().max_nodes > scenario_.pools.front().min_nodes;
  for (size_t i = 0; i < scenario_.workloads.size(); ++i) {
    const simulation::Workload& workload = scenario_.workloads[i];
    const simulation::WorkloadOutcome& before = unchanged.workloads[i];
    const simulation::WorkloadOutcome& after = snug.workloads[i];
    for (const simulation::Harm& harm : HarmsOf(workload, after.totals, before.totals)) {
      const bool waits = harm.kind == Kind::kPending || harm.kind == Kind::kUnserved;
      const std::string cause =
          harm.kind == Kind::kOomKills ? CauseOfExtraKills(workload, after, before) : "";
      if (!cause.empty()) {
        side_effects_.insert(absl::StrCat(NameOf(harm.kind), " from ", cause));
      } else if (harm.kind == Kind::kCpuContention || harm.kind == Kind::kMemoryPressure ||
                 (waits && !pools_grow) ||
                 (harm.kind == Kind::kUnserved && HasShape(workload, Shape::kJob))) {
        side_effects_.insert(NameOf(harm.kind));
      } else {
        Note(NameOf(harm.kind), workload, harm.why);
      }
    }
  }
}

}  // namespace snug::worlds
