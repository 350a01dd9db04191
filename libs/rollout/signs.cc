#include "libs/rollout/signs.h"

#include <algorithm>

#include "libs/resources/resource_list.h"

namespace snug::rollout {
namespace {

// Prometheus' window of two minutes, and a scrape.
constexpr absl::Duration kShareLag = absl::Minutes(3);

int Counted(int count, bool holds) { return holds ? std::min(count + 1, Signs::kEnough) : 0; }

}  // namespace

Signs NextSigns(const Signs& last, const v1::Container& container, const v1::ContainerUsage& sample,
                absl::Time sampled) {
  if (sampled <= last.sampled) return last;
  const std::optional<Quantity> limit = LimitInForce(container, Resource::kCpu);
  Signs next = last;
  // A limit that merely follows the advice has not answered what went before.
  if (limit < last.cpu_limit || limit.value_or(Quantity()).ToDouble() >
                                    1.5 * last.cpu_limit.value_or(Quantity()).ToDouble()) {
    next = {.oom_event = last.oom_event};
    if (last.cpu_limit) next.shares_lag_until = sampled + kShareLag;
  }
  next.cpu_limit = limit;
  next.sampled = sampled;
  const float share = limit && sampled >= next.shares_lag_until ? sample.throttled_share() : 0;
  next.at_limit = Counted(next.at_limit, IsAtCpuLimit(container, sample.cpu_millicores()));
  next.throttled = Counted(next.throttled, share >= 0.25);
  next.mostly_throttled = Counted(next.mostly_throttled, share >= 0.5);
  next.waiting =
      Counted(next.waiting, sample.cpu_pressure() >= 0.5 && sample.throttled_share() < 0.25);
  // One kill shows for as long as the window lasts.
  if (sampled - last.oom_event >= kShareLag)
    next.oom_event = sample.oom_event() ? sampled : absl::InfinitePast();
  return next;
}

}  // namespace snug::rollout
