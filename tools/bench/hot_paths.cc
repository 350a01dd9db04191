// Google Benchmark cases for what the services do most, on a pod of the benchmark's fleet.

#include <benchmark/benchmark.h>

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/apis/admission.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_patch.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/bus/messages.h"
#include "libs/bus/packed_map.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/cluster_state/listing.h"
#include "libs/forecast/container_history.h"
#include "libs/planner/plan_pod.h"
#include "libs/resources/containers.h"
#include "tools/bench/admissions.h"
#include "tools/bench/stored.h"

namespace snug::bench {
namespace {

// One workload, advised and running.
struct Scene {
  Scene() {
    ForEachStoredObject(fleet, now, [this](const apis::Kind& kind, const nlohmann::json& object) {
      const std::string text = object.dump();
      Put(kind, JsonDocument::Parse(text).value().root());
      if (kind.name == apis::kPod.name) pod_json = text;
    });
  }

  void Put(const apis::Kind& kind, Json object) {
    const auto put = [&](auto read) { listing.Put(kind.Id(), std::move(read).value()); };
    if (kind.name == apis::kPod.name) pod = apis::PodFromJson(object).value();
    if (kind.name == apis::kNode.name) put(apis::NodeFromJson(object));
    if (kind.name == apis::kVerticalPodAutoscaler.name) put(apis::PolicyFromVpa(object));
    if (kind.name == apis::kUsageHistory.name) put(apis::UsageSummaryFromJson(object));
    if (const workloads::WorkloadKind* row = workloads::FindKind(kind.Group(), kind.name))
      put(workloads::FromJson(*row, object));
  }

  const Fleet fleet{.pods = kReplicas, .namespaces = 1};
  const absl::Time now = absl::Now();
  cluster_state::Listing listing;
  const cluster_state::ClusterView view{listing, kSystemClock, [] { return apis::ClusterState(); },
                                        settings::Defaults()};
  std::string pod_json;
  v1::Pod pod;
};

void DecodePodFromJson(benchmark::State& state) {
  const Scene scene;
  while (state.KeepRunning())
    benchmark::DoNotOptimize(apis::PodFromJson(JsonDocument::Parse(scene.pod_json).value().root()));
}

void DecodePodFromMirror(benchmark::State& state) {
  const Scene scene;
  const ObjectKey key = KeyOf(scene.pod.meta());
  bus::PackedMap mirror;
  mirror.Put(key, bus::Encode(scene.pod));
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(bus::DecodeInArena(scene.pod, mirror.Find(key).value().Unpack()));
  }
}

void PlanRunningPod(benchmark::State& state) {
  const Scene scene;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(
        PlanPod(scene.pod, scene.view.InputsForRunningPod(scene.pod), scene.now));
  }
}

// From the review's text to the answer's.
void AdmitPod(benchmark::State& state) {
  const Scene scene;
  const std::string review = ReviewOf(NewPod(scene.fleet.WorkloadAt(0), kReplicas));
  while (state.KeepRunning()) {
    const apis::AdmissionRequest request = apis::ReadAdmissionRequest(review).value();
    const v1::Pod pod = apis::PodFromJson(request.object).value();
    const planner::Decision decision = PlanPod(pod, scene.view.InputsForNewPod(pod), scene.now);
    if (!decision.resizes) return state.SkipWithError("the pod was not sized");
    benchmark::DoNotOptimize(apis::AdmissionResponse(
        request.uid, {.patch = apis::AdmissionPatch(request.object, pod, decision.pod.value())}));
  }
}

// The costliest kind of plan: each of many containers is advised more than its part of the node.
void AdmitHugePod(benchmark::State& state) {
  v1::Pod pod;
  auto policy = std::make_shared<v1::SizingPolicy>();
  policy->set_mode(v1::UPDATE_MODE_IN_PLACE);
  for (int64_t i = 0; i < state.range(); ++i) {
    v1::Container& container = *pod.add_containers();
    v1::ContainerAdvice& advice = *policy->mutable_status()->add_advice();
    container.set_name(absl::StrCat("container-", i));
    advice.set_name(container.name());
    for (const Resource resource : kResources) {
      SetSize(*container.mutable_resources(), resource, {.request = FromAmount(resource, 10)});
      Set(*advice.mutable_target(), NameOf(resource), FromAmount(resource, 1'000'000));
    }
  }
  const planner::PlanInputs inputs{
      .trigger = planner::Trigger::kAdmission,
      .policy = policy,
      .headroom = [](const planner::Growth&) {
        planner::Ceilings ceilings;
        for (const Resource resource : kResources)
          ceilings.push_back({.resource = resource, .most = FromAmount(resource, 64'000)});
        return ceilings;
      }};
  while (state.KeepRunning()) {
    if (!PlanPod(pod, inputs, absl::Now()).resizes)
      return state.SkipWithError("the pod was not sized");
  }
}

// One container's minute: a sample from each replica, and a review. The history is full, and every
// sixtieth review decides on an hour.
void UpdateModel(benchmark::State& state) {
  forecast::ContainerHistory history{forecast::Settings()};
  absl::Time now = absl::Now();
  int64_t remark = 0;
  const auto pass_a_minute = [&] {
    now += absl::Minutes(1);
    for (int64_t replica = 0; replica < kReplicas; ++replica, ++remark) {
      history.AddCpu("pod", 100 + (remark * 37 % 101), now);
      history.AddMemory("pod", (200 + (remark * 17 % 23)) << 20, now);
    }
    history.Refresh(now);
  };
  for (int64_t minute = 0; minute < forecast::kHoursKept * 60; ++minute) pass_a_minute();
  while (state.KeepRunning()) pass_a_minute();
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): this is how the library finds its cases.
BENCHMARK(DecodePodFromJson);
BENCHMARK(DecodePodFromMirror);
BENCHMARK(PlanRunningPod);
BENCHMARK(AdmitPod);
BENCHMARK(AdmitHugePod)->Arg(50)->Arg(200)->Arg(500)->Unit(benchmark::kMillisecond);
BENCHMARK(UpdateModel);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace snug::bench
