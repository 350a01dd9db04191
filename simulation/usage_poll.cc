#include "simulation/usage_poll.h"

#include <cstdlib>

#include <absl/algorithm/container.h>

namespace snug::simulation {
namespace {

// The recommender leaves out some samples of a younger container.
constexpr Seconds kStartUp = 15 * kMinute;

std::optional<Amounts> SampleOf(const Container& container, Seconds now) {
  return container.demand == nullptr ? std::nullopt : container.Measured(now);
}

void Add(const Pod& pod, Seconds now, v1::UsageBatch& batch) {
  v1::PodUsage usage;
  for (const Container& container : pod.containers) {
    const std::optional<Amounts> use = SampleOf(container, now);
    if (!use) continue;
    v1::ContainerUsage& sample = *usage.add_containers();
    sample.set_name(pod.object.containers(container.index).name());
    sample.set_cpu_millicores(use->cpu);
    sample.set_memory_bytes(use->memory);
  }
  if (usage.containers().empty()) return;
  usage.set_name(pod.name());
  usage.set_sampled_unix_millis((now - kTick) * 1000);
  batch.add_pods()->Swap(&usage);
}

bool ReadTheSame(const Pod& a, const Pod& b, Seconds now) {
  return absl::c_equal(
      a.containers, b.containers, [&](const Container& one, const Container& other) {
        return now - std::max(one.running_since, other.running_since) >= kStartUp &&
               one.limit == other.limit && one.Measured(now) == other.Measured(now);
      });
}

bool IsFirstPollSinceReady(const Pod& pod, Seconds now) {
  const Seconds shown_at = pod.object.ready_unix_seconds() + (2 * kTick);
  return pod.object.ready() && shown_at <= now && now < shown_at + kMinute;
}

// Under an HPA, the scaler follows the load closely.
bool IsNews(const Container& container, bool under_hpa, Seconds now) {
  const std::optional<Amounts> use = SampleOf(container, now);
  if (!use) return false;
  const Amounts& told = container.told;
  return now - container.told_at >= kLongestSilence ||
         std::abs(use->memory - told.memory) > told.memory / 32 ||
         std::abs(use->cpu - told.cpu) > told.cpu / (under_hpa ? 32 : 2) ||
         container.IsAtCpuLimit(use->cpu) != container.IsAtCpuLimit(told.cpu);
}

}  // namespace

v1::UsageBatch PollForRecommender(const World& world, const std::string& ns,
                                  std::span<const Controller* const> workloads) {
  v1::UsageBatch batch;
  batch.set_namespace_(ns);
  for (const Controller* workload : workloads) {
    if (!world.IsFirstPollOfStep() && !workload->is_job()) continue;
    const Pod* last = nullptr;
    const bool has_groups = workload->has_groups();
    for (const auto& pod : workload->pods()) {
      if (!world.IsFirstPollOfStep() && !IsFirstPollSinceReady(*pod, world.now())) continue;
      if (last == nullptr || has_groups || !ReadTheSame(*last, *pod, world.now()))
        Add(*pod, world.now(), batch);
      last = pod.get();
    }
  }
  return batch;
}

v1::UsageBatch PollForScaler(const World& world, const std::string& ns,
                             std::span<const Controller* const> workloads) {
  const Seconds now = world.now();
  v1::UsageBatch batch;
  batch.set_namespace_(ns);
  for (const Controller* workload : workloads) {
    const bool eventful = workload->IsEventful(now);
    const bool under_hpa = workload->workload().hpa.has_value();
    if (!eventful && !world.IsFirstPollOfStep()) continue;
    for (const auto& pod : workload->pods()) {
      const auto is_news = [&](const Container& each) {
        return IsNews(each, under_hpa, now) || (eventful && (now - pod->changed_at < 2 * kMinute ||
                                                             each.IsAtCpuLimit(each.use.cpu)));
      };
      if (absl::c_none_of(pod->containers, is_news)) continue;
      Add(*pod, now, batch);
      for (Container& container : pod->containers) {
        const std::optional<Amounts> use = SampleOf(container, now);
        container.told = use.value_or(Amounts());
        container.told_at = use ? now : 0;
      }
    }
  }
  return batch;
}

void ForgetWhatWasTold(World& world) {
  for (const Controller& workload : world.workloads()) {
    for (const auto& pod : workload.pods()) {
      for (Container& container : pod->containers) container.told_at = 0;
    }
  }
}

}  // namespace snug::simulation
