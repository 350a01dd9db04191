#include <absl/strings/str_cat.h>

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
          {"namespace made again", RecreateNamespace}};
}

}  // namespace snug::test
