#include "tools/bench/reactions.h"

#include <algorithm>

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "tools/bench/meters.h"

namespace snug::bench {
namespace {

using nlohmann::json;

// A bare write is a label that means nothing.
enum class Cause : uint8_t { kWrite, kWake, kAdvice, kKill };
constexpr std::array kNames{"write", "wake", "advice", "kill"};

struct Probe {
  Cause cause;
  bool under_churn;
  Workload workload;
  absl::Time sent_at = absl::InfiniteFuture();
  std::optional<absl::Duration> took;

  ObjectKey pod() const { return workload.PodKey(0); }
};

std::vector<Probe> MakeProbes(const Plan& plan, bool with_sleepers) {
  std::vector<Probe> probes;
  for (int64_t sample = 0; sample < 2 * plan.samples; ++sample) {
    for (const Cause cause : {Cause::kWrite, Cause::kWake, Cause::kAdvice, Cause::kKill}) {
      if (cause == Cause::kWake && !with_sleepers) continue;
      Workload workload = plan.fleet.WorkloadAt(plan.fleet.workloads() + std::ssize(probes));
      workload.replicas = 1;
      // Upstream answers a kill through its recommender, which would overwrite the others' advice.
      workload.gets_advice = cause == Cause::kKill;
      workload.asleep = cause == Cause::kWake;
      probes.push_back({cause, sample >= plan.samples, std::move(workload)});
    }
  }
  return probes;
}

// As a kubelet reports a container that it has started again after a kill.
json KillPatch(absl::Time now) {
  const json run = {{"reason", "OOMKilled"},
                    {"exitCode", 137},
                    {"startedAt", FormatSeconds(now - absl::Minutes(1))},
                    {"finishedAt", FormatSeconds(now)}};
  const std::string status = "/status/containerStatuses/0/";
  return {{{"op", "add"}, {"path", status + "lastState"}, {"value", {{"terminated", run}}}},
          {{"op", "add"}, {"path", status + "restartCount"}, {"value", 1}}};
}

absl::Status SendCause(const Testbed& testbed, const Probe& probe) {
  const auto label = [&](const char* key, const char* value) {
    return testbed.Patch(apis::kPod.Path(probe.pod()),
                         {{"metadata", {{"labels", {{key, value}}}}}});
  };
  switch (probe.cause) {
    case Cause::kWrite:
      return label("example.com/touched", "true");
    case Cause::kWake:
      return label("status.zeropod.ctrox.dev/app", "RUNNING");
    case Cause::kAdvice:
      return testbed.Patch(apis::kVerticalPodAutoscaler.Path(probe.workload.key, "status"),
                           {{"status", LargerAdvice()}});
    case Cause::kKill:
      break;
  }
  return testbed
      .Send({.method = "PATCH",
             .path = apis::kPod.Path(probe.pod(), "status"),
             .body = KillPatch(absl::Now()).dump(),
             .content_type = kube::kJsonPatch})
      .status();
}

// Spread over an interval, so that they meet all that the system under test does in one.
absl::Status SendCauses(const Testbed& testbed, std::vector<Probe>& probes, bool under_churn) {
  const absl::Duration spacing = 2 * testbed.plan().interval / std::ssize(probes);
  Instant due = Instant::Now();
  for (Probe& probe : probes) {
    if (probe.under_churn != under_churn) continue;
    due = due + spacing;
    SNUG_RETURN_IF_ERROR(testbed.Sleep(due - Instant::Now()));
    probe.sent_at = absl::Now();
    SNUG_RETURN_IF_ERROR(SendCause(testbed, probe));
    if (probe.cause == Cause::kWrite) probe.took = absl::Now() - probe.sent_at;
  }
  return absl::OkStatus();
}

// Returns when each has been resized. If its cause was sent, only a later resize counts, and is
// timed.
absl::Status AwaitResizes(const Testbed& testbed, AuditLog& audit,
                          std::map<ObjectKey, Probe*> waiting, const std::string& what) {
  return testbed.Await(what, absl::Milliseconds(250), [&]() -> absl::StatusOr<bool> {
    SNUG_ASSIGN_OR_RETURN(const std::vector<Write> writes, audit.ReadNew());
    for (const Write& write : writes) {
      const auto found = waiting.find(write.object);
      if (found == waiting.end() || write.resource != "pods/resize" || !write.accepted) continue;
      Probe& probe = *found->second;
      if (probe.sent_at != absl::InfiniteFuture()) {
        if (write.answered_at < probe.sent_at) continue;
        probe.took = write.answered_at - probe.sent_at;
      }
      waiting.erase(found);
    }
    return waiting.empty();
  });
}

}  // namespace

absl::Status MeasureReactions(Testbed& testbed, const SystemUnderTest& system, Churn& churn,
                              Figures& figures) {
  std::vector<Probe> probes = MakeProbes(testbed.plan(), system.is_snug);
  std::vector<Workload> workloads;
  std::map<ObjectKey, Probe*> sleepers;
  std::map<ObjectKey, Probe*> to_resize;
  for (Probe& probe : probes) {
    workloads.push_back(probe.workload);
    if (probe.cause == Cause::kWake) sleepers[probe.pod()] = &probe;
    if (probe.cause != Cause::kWrite) to_resize[probe.pod()] = &probe;
  }
  AuditLog audit(testbed.sandbox().dir());
  SNUG_RETURN_IF_ERROR(testbed.Load(workloads));
  SNUG_RETURN_IF_ERROR(AwaitResizes(testbed, audit, sleepers, "the sleepers to shrink"));

  SNUG_RETURN_IF_ERROR(SendCauses(testbed, probes, /*under_churn=*/false));
  const auto second_round = [&] {
    SNUG_RETURN_IF_ERROR(SendCauses(testbed, probes, /*under_churn=*/true));
    return AwaitResizes(testbed, audit, to_resize, "the resizes");
  };
  SNUG_RETURN_IF_ERROR(churn.During(second_round).status());

  std::map<std::string, std::vector<absl::Duration>> spans;
  for (const Probe& probe : probes) {
    spans[absl::StrCat(probe.under_churn ? "churn_" : "",
                       kNames.at(static_cast<size_t>(probe.cause)))]
        .push_back(probe.took.value());
  }
  for (const auto& [name, all] : spans) {
    figures[name + "_median_ms"] = PercentileInMillis(all, 50);
    figures[name + "_p99_ms"] = PercentileInMillis(all, 99);
  }
  return absl::OkStatus();
}

}  // namespace snug::bench
