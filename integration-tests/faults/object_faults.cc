#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>
#include <absl/time/clock.h>

#include "integration-tests/faults/fault_harness.h"

namespace snug::test {
namespace {

// Removing a CRD deletes its objects. Those that users had written are made again.
Instant ReinstallCrds(FaultHarness& harness, const std::vector<apis::Kind>& kinds) {
  std::vector<std::string> files;
  for (const apis::Kind& kind : kinds) {
    const std::string name =
        absl::StrCat(kind.plural, ".", kind.api_version.substr(0, kind.api_version.find('/')));
    files.push_back(Build().Share("kustomize/crds/" + name + ".yaml"));
    harness.cluster.Kubectl({"delete", "crd", name});
    Await("the watchers have dropped " + name, [&] {
      return harness.cluster.Metric(
                 "watcher", absl::StrCat(R"(snug_bus_objects{kind=")", kind.Id(), "\"}")) == 0;
    });
  }
  harness.churn.AwaitMoreSteps(20);
  for (const std::string& file : files) harness.cluster.Kubectl({"create", "-f", file});
  const Instant installed = Instant::Now();
  Await("the objects are back", [&] {
    harness.scene.Populate();
    return true;
  });
  return installed;
}

Instant RecreateNamespace(FaultHarness& harness) {
  harness.cluster.Kubectl({"delete", "namespace", Scene::Shops().front()});
  const Instant gone = Instant::Now();
  harness.scene.Populate();
  return gone;
}

constexpr int kKilledPods = 20;

ObjectKey KilledPod(int number) { return {Scene::kVisitors, absl::StrCat("killed-", number)}; }

// No node has these pods, so nobody else writes their status.
Instant KillInALoop(FaultHarness& harness) {
  constexpr int kKillsOfEach = 10;
  constexpr const char* kStatus = R"({"status": {"containerStatuses": [{"name": "app",
      "image": "none", "imageID": "", "ready": false, "restartCount": $0,
      "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "$1"}}}]}})";
  const auto reported = harness.cluster.RiseOf("watcher", "snug_oom_kills_total");
  for (int pod = 0; pod < kKilledPods; ++pod)
    harness.api.Create(apis::kPod, Scene::kVisitors, VisitorPod(KilledPod(pod).name));
  const absl::Time first = absl::Now() - absl::Seconds(kKillsOfEach);
  for (int kill = 1; kill <= kKillsOfEach; ++kill) {
    const std::string status =
        absl::Substitute(kStatus, kill, FormatSeconds(first + absl::Seconds(kill)));
    for (int pod = 0; pod < kKilledPods; ++pod)
      harness.api.Patch(apis::kPod, KilledPod(pod), status, "status");
    Await("the kills are reported", [&] { return reported() >= kill * kKilledPods; });
  }
  return Instant::Now();
}

void DeleteKilledPods(FaultHarness& harness) {
  for (int pod = 0; pod < kKilledPods; ++pod) harness.api.Delete(apis::kPod, KilledPod(pod));
}

}  // namespace

Faults ObjectFaults() {
  return {{"CRDs of VPA and ElasticQuota reinstalled",
           [](FaultHarness& harness) {
             return ReinstallCrds(harness, {apis::kVerticalPodAutoscaler, apis::kElasticQuotas[0]});
           }},
          {"Snug's own CRDs reinstalled",
           [](FaultHarness& harness) {
             return ReinstallCrds(harness, {apis::kUsageHistory, apis::kSizingRecord});
           }},
          {"namespace made again", RecreateNamespace},
          {"a storm of OOM kills", KillInALoop, DeleteKilledPods}};
}

}  // namespace snug::test
