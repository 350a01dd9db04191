#include "cli/simulate/test_input.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> WorkloadsIn(const cli::ClusterInput& input) {
  std::vector<std::string> all;
  const simulation::Scenario scenario = Must(cli::BuildScenario(input, "auto")).scenario;
  all.reserve(scenario.workloads.size());
  for (const simulation::Workload& each : scenario.workloads)
    all.push_back(absl::StrCat(each.Name(), " ", each.object.replicas()));
  return all;
}

std::string WebWith(const std::string& container) {
  return WorkloadOf("Deployment", "web", "", "containers: [{name: app, " + container + "}]");
}

std::string HpaWith(const std::string& spec) {
  return Object("HorizontalPodAutoscaler", "web",
                "spec: {scaleTargetRef: {kind: Deployment, name: web}, " + spec + "}");
}

TEST(ManifestInputTest, ReadsWhatKubectlReads) {
  const std::string json =
      R"({"kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 8.0,
      "template": {"spec": {"containers": [{"name": "app"}]}}}})";
  std::string utf16 = "\xFF\xFE";
  for (const char character : Web("replicas: 8,")) utf16 += std::string{character, '\0'};
  const std::string item = Web("replicas: 8,").substr(4);
  for (const std::string& text : std::vector<std::string>{
           json, "\xEF\xBB\xBF" + json, utf16, R"({"kind": "Service"})" + json,
           "# A comment\r\n---\r\n---\r\n" + item + "\r\n---\r\n", Web("replicas: 010,"),
           Web("replicas: 0x8,"), Web("replicas: 8.0,"),
           Web("a: &a {replicas: 8}, b: &b {replicas: 1}, <<: [*a, *b],"),
           Web("replicas: 8, <<: {replicas: 1},"), Web("<<: {replicas: 1}, replicas: 8,"),
           "kind: List\nitems:\n- " + item,
           "kind: DeploymentList\nitems:\n- {" + item.substr(item.find("metadata")),
           Object("ConfigMap", "No_Name", "data: {replicas: no}") + "---\n" + item})
    EXPECT_THAT(WorkloadsIn(Must(InputOf(text))), ElementsAre("shop/Deployment/web 8")) << text;
}

TEST(ManifestInputTest, TakesFoldersAndFilesInAnyOrder) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string web = folder.path() / "a.yaml";
  const std::string db = folder.path() / "b.yml";
  Must(os::WriteFile(web, Web()));
  Must(os::WriteFile(
      db, WorkloadOf("StatefulSet", "db", "", "containers: [{name: db}]", "namespace: data")));
  Must(os::WriteFile(folder.path() / "notes.txt", "["));
  for (const auto& paths :
       std::vector<std::vector<std::string>>{{folder.path()}, {web, db}, {db, web}}) {
    EXPECT_THAT(WorkloadsIn(Must(cli::ReadManifestInput(paths, "default"))),
                ElementsAre("data/StatefulSet/db 1", "default/Deployment/web 1"));
  }
  EXPECT_EQ(ErrorOf(cli::ReadManifestInput({web, folder.path()}, "shop")),
            web + ": line 1: Deployment shop/web: it is also at " + web + ": line 1");
}

TEST(ManifestInputTest, NamesThePlaceAndTheCause) {
  const std::string node = "status: {capacity: {cpu: 4, memory: 8Gi}}";
  const std::pair<std::string, std::string> cases[] = {
      {"", "in.yaml: there is no workload"},
      {Object("Service", "web"), "in.yaml: there is no workload"},
      {"a: [", "in.yaml: line 1: did not find expected node content"},
      {Web() + "--- words", "in.yaml: line 2: this is not a Kubernetes object"},
      {Web() + "--- {a: b}", "in.yaml: line 2: it has no kind"},
      {"{\"kind\": \"Service\"}\n\n{}", "in.yaml: line 3: it has no kind"},
      {"{kind: List, items: [{kind: Service}, {}]}", "line 1: items[1]: it has no kind"},
      {"{kind: List, items: 3}", "line 1: items: not a list"},
      {"kind: Deployment\nkind: Service", "line 2: a second kind; put a line of ---"},
      {Object("Node.", "a"), "the kind \"Node.\" is not plain letters and digits"},
      {Object("deployment", "web"), "the kind \"deployment\" is spelt Deployment"},
      {"kind: Deployment", "line 1: Deployment: metadata.name: missing"},
      {"{kind: Deployment, metadata: []}", "metadata: not a mapping"},
      {Object("Deployment", "a/b"), "metadata.name: \"a/b\" is not a Kubernetes name"},
      {Object("Deployment", "Web"), "metadata.name: \"Web\" is not a Kubernetes name"},
      {Object("Deployment", "12"), "metadata.name: it is read as 12; put it in quotes"},
      {Object("Pod", "a", "", "namespace: a b"), "metadata.namespace: \"a b\" is not"},
      {Object("Namespace", "a", "", "labels: {snug.dev/mode: off}"),
       "Namespace a: metadata.labels.snug.dev/mode: it is read as false; put it in quotes"},
      {Web() + Web(), "line 2: Deployment shop/web: it is also at "},
      {Web("replicas: -1,"),
       "line 1: Deployment shop/web: spec.replicas: -1 is not a whole number"},
      {Web("replicas: '3',"), "spec.replicas: \"3\" is not a whole number"},
      {Web("replicas: 1.5,"), "spec.replicas: 1.5 is not a whole number"},
      {Web("replicas: 1e30,"), "spec.replicas: 1e+30 is not a whole number"},
      {Web("replicas: 150001,"), "shop/Deployment/web, there are more than 150000 pods"},
      {Web("strategy: Recreate,"), "spec.strategy: not a mapping"},
      {Web("strategy: {rollingUpdate: {maxSurge: few}},"), "is not a whole number or a percentage"},
      {Web("selector: {matchLabels: {app: api}},"), "spec.selector: it does not match"},
      {Web("selector: {matchExpressions: [{key: a, operator: in}]},"), "\"in\" is not one of In,"},
      {WorkloadOf("CronJob", "a", "parallelism: two,"),
       "spec.jobTemplate.spec.parallelism: \"two\""},
      {Object("Deployment", "web"), "spec.template.spec.containers: there are none"},
      {Object("Deployment", "web", "spec: 1"), "spec: not a mapping"},
      {Object("Pod", "a", "spec: {containers: {name: a}}"), "spec.containers: not a list"},
      {Object("Pod", "a", "spec: {containers: [null]}"), "spec.containers[0]: empty"},
      {Object("Pod", "a", "spec: {containers: [{}]}"), "spec.containers[0].name: missing"},
      {Object("Pod", "a", "spec: {containers: [{name: a}, {name: a}]}"),
       "another container is named a"},
      {WebWith("resources: {requests: {memory: 1GB}}"),
       "containers[0].resources.requests.memory: "},
      {WebWith("resources: {requests: {cpu: -1}}"), "requests.cpu: -1 is negative"},
      {WebWith("resources: {requests: {cpu: 500M}}"), "\"500M\" is more than 100000"},
      {WebWith("resources: {requests: {cpu: 2}, limits: {cpu: 1}}"),
       "requests.cpu: 2 is above the limit of 1"},
      {WebWith("resources: {request: {cpu: 2}}"), "resources.request: not one of requests"},
      {WebWith("resources: {limits: {CPU: 2}}"), "resources.limits.CPU: not a resource"},
      {WebWith("readinessProbe: {initialDelaySeconds: 30s}"),
       "initialDelaySeconds: \"30s\" is not"},
      {HpaWith(""), "HorizontalPodAutoscaler shop/web: spec.maxReplicas: missing"},
      {Object("HorizontalPodAutoscaler", "web"), "spec.scaleTargetRef: missing"},
      {HpaWith("minReplicas: 3, maxReplicas: 2"), "spec.minReplicas: 3 is above maxReplicas"},
      {HpaWith("maxReplicas: 2, targetCPUUtilizationPercentage: 70%"),
       "\"70%\" is not a whole number"},
      {HpaWith("maxReplicas: 2, metrics: [{type: Resource, resource: {name: cpu}}]"),
       "spec.metrics[0].resource.target: it needs either"},
      {HpaWith("maxReplicas: 2, behavior: {scaleUp: {policies: [{type: Pods, value: 1}]}}"),
       "spec.behavior.scaleUp.policies[0].periodSeconds: missing"},
      {Object("VerticalPodAutoscaler", "web"), "spec.targetRef: kind and name are required"},
      {Object("VerticalPodAutoscaler", "web", "spec: {updatePolicy: {updateMode: Off}}"),
       "updateMode: it is read as false; put it in quotes"},
      {Object("LimitRange", "a", "spec: {limits: [{type: Container, max: 1}]}"),
       "max: not a mapping"},
      {Object("ResourceQuota", "a", "spec: {hard: {cpu: lots}}"), "spec.hard.cpu: "},
      {Object("PodDisruptionBudget", "a", "spec: {minAvailable: 1, maxUnavailable: 1}"),
       "it has both"},
      {Object("Node", "a", "status: {capacity: {cpu: 4}}"),
       "Node a: status.allocatable: it needs cpu and memory"},
      {Object("Node", "a", node, "annotations: {snug.dev/max-nodes: '-1'}"),
       "\"-1\" is not a number of nodes"},
      {Object("Node", "a", node, "annotations: {snug.dev/min-nodes: '2', snug.dev/max-nodes: '1'}"),
       "min-nodes is above"},
      {Web() + Object("Node", "a", node, "annotations: {snug.dev/min-nodes: '5001'}"),
       "more than 5000 nodes"},
  };
  for (const auto& [manifests, error] : cases)
    EXPECT_THAT(ErrorOf(ReportOf(manifests)), HasSubstr(error)) << manifests;
}

}  // namespace
}  // namespace snug::test
