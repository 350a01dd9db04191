#include "cli/simulate/test_input.h"
#include "libs/apis/vpa.h"

namespace snug::test {
namespace {

using simulation::Scenario;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::IsEmpty;

Scenario ScenarioOf(const std::string& manifests) { return Must(ReportOf(manifests)).scenario; }

std::string HpaOf(const std::string& target, const std::string& spec) {
  return Object(
      "HorizontalPodAutoscaler", target,
      absl::Substitute("spec: {scaleTargetRef: {kind: Deployment, name: $0}, $1}", target, spec));
}

std::string VpaOf(const std::string& target, const std::string& mode) {
  return Object(
      "VerticalPodAutoscaler", target,
      absl::Substitute(
          "spec: {targetRef: {kind: Deployment, name: $0}, updatePolicy: {updateMode: '$1'}}",
          target, mode));
}

std::string NodeOf(const std::string& name, const std::string& metadata,
                   const std::string& spec = "") {
  return Object("Node", name, "status: {capacity: {cpu: 4, memory: 8Gi}}, spec: {" + spec + "}",
                metadata);
}

std::string OwnedBy(const std::string& api_version, const std::string& kind,
                    const std::string& name) {
  return absl::Substitute(
      "ownerReferences: [{apiVersion: $0, kind: $1, name: $2, controller: true}]", api_version,
      kind, name);
}

TEST(BuildScenarioTest, FillsInWhatTheApiServerWould) {
  const Scenario scenario = ScenarioOf(
      Web("replicas: 5,") + WorkloadOf("Job", "once") +
      Object("LimitRange", "sizes",
             "spec: {limits: [{type: Container, max: {cpu: 2}, min: {cpu: 1, memory: 1Mi}}]}") +
      Object("ResourceQuota", "team", "spec: {hard: {cpu: 9}}, status: {used: {cpu: 1}}"));
  EXPECT_EQ(scenario.workloads.at(0).object.surge(), 2);
  EXPECT_TRUE(
      Selects(scenario.workloads.at(0).object, scenario.workloads.at(0).pod_template.meta()));
  EXPECT_EQ(scenario.workloads.at(1).object.replicas(), 1);
  EXPECT_NE(scenario.workloads.at(0).object.meta().uid(),
            scenario.workloads.at(1).object.meta().uid());
  EXPECT_EQ(scenario.namespaces.at(0).meta().name(), "shop");
  EXPECT_EQ(Describe(scenario.limit_ranges.at(0).per_container(0).defaults()),
            "cpu 2 (limit 2), memory 1Mi");
  EXPECT_EQ(Describe(FromProto(scenario.resource_quotas.at(0).hard().requests())),
            "cpu 9, memory none");
  EXPECT_FALSE(scenario.resource_quotas.at(0).has_used());
}

TEST(BuildScenarioTest, ReadsHowPodsRun) {
  const Scenario scenario = ScenarioOf(
      WorkloadOf("CronJob", "nightly", "parallelism: 5, completions: 3, backoffLimit: 0,",
                 "restartPolicy: Never, containers: [{name: app, startupProbe: "
                 "{initialDelaySeconds: 60}}]") +
      Web() + Object("PodDisruptionBudget", "none", "spec: {minAvailable: 1}") +
      Object("PodDisruptionBudget", "all", "spec: {selector: {}, maxUnavailable: 25%}"));
  const simulation::Workload& job = scenario.workloads.at(0);
  EXPECT_EQ(
      std::tuple(job.object.replicas(), job.backoff_limit, job.restarts_containers, job.start_time),
      std::tuple(3, 0, false, absl::Seconds(75)));
  EXPECT_EQ(scenario.workloads.at(1).start_time, absl::Seconds(30));
  ASSERT_EQ(scenario.disruption_budgets.size(), 1);
  const auto count = scenario.disruption_budgets[0].max_unavailable.value();
  EXPECT_EQ(std::pair(count.value, count.percent), std::pair(int64_t{25}, true));
}

TEST(BuildScenarioTest, AnOldOrBareHpaScalesOnCpuForThePlannerToo) {
  for (const auto& [spec, percent] :
       {std::pair("", 80), {"targetCPUUtilizationPercentage: 60", 60}}) {
    const Scenario scenario =
        ScenarioOf(Web() + HpaOf("web", absl::StrCat("minReplicas: 3, maxReplicas: 9, ", spec)));
    const simulation::Hpa hpa = scenario.workloads.at(0).hpa.value();
    EXPECT_EQ(hpa.metrics.at(0).utilization, percent);
    EXPECT_FALSE(hpa.has_behavior);
    EXPECT_EQ(scenario.workloads.at(0).object.replicas(), 3);
    EXPECT_EQ(scenario.hpas.at(0).utilizations(0).resource(), "cpu");
  }
}

TEST(BuildScenarioTest, KeepsAnHpasBehaviourAndTheMetricsThatItCanSimulate) {
  const cli::SimulationReport report = Must(ReportOf(Web() + HpaOf("web", R"(maxReplicas: 99999,
      metrics: [{type: External}, {type: ContainerResource, containerResource: {name: memory, container: app, target: {averageValue: 1Ki}}}],
      behavior: {scaleDown: {tolerance: 0.05, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}})")));
  const simulation::Hpa hpa = report.scenario.workloads.at(0).hpa.value();
  EXPECT_EQ(std::tuple(hpa.min_replicas, hpa.max_replicas, hpa.has_behavior),
            std::tuple(1, 5000, true));
  ASSERT_EQ(hpa.metrics.size(), 1);
  EXPECT_EQ(
      std::tuple(hpa.metrics[0].resource, hpa.metrics[0].container, hpa.metrics[0].average_value),
      std::tuple(Resource::kMemory, "app", 1024));
  EXPECT_DOUBLE_EQ(hpa.down.tolerance, 0.05);
  EXPECT_EQ(
      std::tuple(hpa.down.select, hpa.down.stabilization, hpa.down.policies.at(0).period,
                 hpa.up.policies.size()),
      std::tuple(simulation::Hpa::Rules::Select::kMin, absl::Minutes(5), absl::Minutes(1), 2));
  EXPECT_THAT(report.notes,
              Contains(ContainsRegex("without their other metrics: shop/Deployment/web")));
}

TEST(BuildScenarioTest, EnrolsWhatHasNoAutoscalerOfItsOwn) {
  const auto labelled = [](const std::string& name, const std::string& metadata) {
    return WorkloadOf("Deployment", name, "", "containers: [{name: app}]", metadata);
  };
  const cli::SimulationReport report = Must(ReportOf(
      Web() + VpaOf("web", "Off") + labelled("own", "") + VpaOf("own", "Recreate") +
          labelled("advised", "labels: {snug.dev/mode: recommend}") +
          labelled("left", "labels: {snug.dev/mode: 'off'}") + labelled("db", "namespace: data") +
          Object("Namespace", "data", "", "labels: {snug.dev/mode: initial}") +
          Object("VerticalPodAutoscaler", "snug-deployment-web",
                 "spec: {targetRef: {kind: Deployment, name: web}}",
                 "labels: {snug.dev/enrolled: 'true'}"),
      "auto"));
  std::vector<std::string> vpas;
  for (const v1::SizingPolicy& vpa : report.scenario.vpas) {
    vpas.push_back(absl::StrCat(vpa.meta().name(), " ", apis::VpaModeName(vpa.mode())));
    EXPECT_NE(vpa.meta().uid(), "");
  }
  EXPECT_THAT(vpas,
              ElementsAre("snug-deployment-db Initial", "snug-deployment-advised InPlaceOrRecreate",
                          "own Recreate", "snug-deployment-web InPlaceOrRecreate"));
  EXPECT_THAT(
      report.notes,
      Contains("These keep their size, as their snug.dev/mode is off: shop/Deployment/left."));
}

TEST(BuildScenarioTest, NotesWhatItDoesNotSimulate) {
  const std::string node = NodeOf("pool", "");
  EXPECT_THAT(Must(ReportOf(Web() + node + Object("Service", "web"))).notes, IsEmpty());
  const std::string pod = "containers: [{name: app}]";
  const std::pair<std::string, std::string> cases[] = {
      {Object("ScaledObject", "web"), "not simulated: shop/ScaledObject/web"},
      {WorkloadOf("Rollout", "api"), "known only by its pods.*: shop/Rollout/api"},
      {HpaOf("gone", "maxReplicas: 2"), "target is missing.*: shop/HorizontalPodAutoscaler/gone"},
      {VpaOf("gone", "Auto"), "target is missing.*: shop/VerticalPodAutoscaler/gone"},
      {Object("VerticalPodAutoscaler", "web",
              "spec: {targetRef: {kind: Deployment, name: web}, recommenders: [{name: other}]}"),
       "another recommender: shop/Deployment/web"},
      {HpaOf("web", "maxReplicas: 2, metrics: [{type: Pods}]"),
       "keep their replicas: shop/Deployment/web"},
      {WorkloadOf("Deployment", "idle", "replicas: 0,"), "no replicas now.*: shop/Deployment/idle"},
      {Object("Pod", "lone", "spec: {" + pod + "}"), "without a controller: shop/Pod/lone"},
      {WorkloadOf("Deployment", "gpu", "", pod + ", nodeSelector: {gpu: a}"),
       "stay Pending: shop/Deployment/gpu"},
      {Object("Namespace", "shop", "", "annotations: {snug.dev/min-cpu: few}"),
       "enrolment fails .snug.dev/min-cpu"},
      {Object("Namespace", "shop", "", "annotations: {snug.dev/paused: 'true'}"),
       "paused: shop/Deployment/web"}};
  for (const auto& [more, note] : cases)
    EXPECT_THAT(Must(ReportOf(absl::StrCat(Web(), node, more))).notes,
                ElementsAre(ContainsRegex(note)));
}

TEST(BuildScenarioTest, TakesFromTheNewestPodWhatNoTemplateSays) {
  const auto pod = [](const std::string& name, const std::string& metadata) {
    return Object("Pod", name,
                  R"(spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}],
        initContainers: [{name: proxy, restartPolicy: Always}]}, status: {phase: Running})",
                  metadata);
  };
  const std::string of_rollout = OwnedBy("argoproj.io/v1alpha1", "Rollout", "api");
  const Scenario scenario = ScenarioOf(
      Web() +
      WorkloadOf("ReplicaSet", "web-1", "selector: {},", "containers: [{name: app}]",
                 OwnedBy("apps/v1", "Deployment", "web")) +
      pod("web-1-a", "labels: {app: web}, " + OwnedBy("apps/v1", "ReplicaSet", "web-1")) +
      pod("api-b", of_rollout) +
      pod("api-a", of_rollout + R"(, creationTimestamp: 2026-03-02T14:00:00Z,
          annotations: {snug.dev/original-resources: '{"app": {"requests": {"cpu": "1"}}}'})"));
  ASSERT_EQ(scenario.workloads.size(), 2);
  const v1::Pod& web = scenario.workloads[0].pod_template;
  ASSERT_EQ(web.containers_size(), 2);
  EXPECT_EQ(web.containers(0).name(), "proxy");
  EXPECT_TRUE(web.containers(1).resources().requests().empty());

  const simulation::Workload& api = scenario.workloads[1];
  EXPECT_EQ(api.Name(), "shop/Rollout/api");
  EXPECT_EQ(api.object.replicas(), 2);
  EXPECT_EQ(Describe(FromProto(api.pod_template.containers(1).resources().requests())),
            "cpu 1, memory none");
  EXPECT_FALSE(api.pod_template.containers(1).has_original());
  EXPECT_EQ(api.pod_template.node_name() + api.pod_template.meta().uid(), "");
}

TEST(BuildScenarioTest, EachNodeOfTheManifestsIsAPool) {
  const Scenario scenario =
      ScenarioOf(Web() + NodeOf("b", "", "unschedulable: yes") +
                 NodeOf("a", "annotations: {snug.dev/min-nodes: '2', snug.dev/max-nodes: '7'}"));
  const simulation::Pool& pool = scenario.pools.at(0);
  EXPECT_EQ(std::tuple(pool.name, pool.min_nodes, pool.max_nodes), std::tuple("a", 2, 7));
  EXPECT_EQ(Find(pool.node.allocatable(), "pods").value().Units(), 110);
  EXPECT_THAT(scenario.pools.at(1).node.taints(), IsEmpty());
}

TEST(BuildScenarioTest, WithoutNodesEveryPodMayUseTheDefaultPool) {
  const Scenario scenario = ScenarioOf(
      WorkloadOf("Deployment", "web", "", "containers: [{name: app}], nodeSelector: {a: b}"));
  EXPECT_EQ(scenario.pools.at(0).name, "default");
  EXPECT_TRUE(Allows(scenario.workloads.at(0).pod_template.placement(), scenario.pools.at(0).node));
}

TEST(BuildScenarioTest, GroupsTheNodesOfALiveCluster) {
  const auto general = [](const std::string& name, const std::string& zone,
                          const std::string& spec = "") {
    return NodeOf(
        name,
        "labels: {karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: m5, zone: " +
            zone + "}",
        spec);
  };
  cli::ClusterInput input = Must(InputOf(
      WorkloadOf("Deployment", "web", "", "containers: [{name: app}], nodeSelector: {zone: c}") +
      general("n1", "a") + general("n2", "b", "unschedulable: true") + general("n3", "c") +
      NodeOf("n4", "") + NodeOf("n5", "") +
      NodeOf("n6", "", "taints: [{key: db, effect: NoSchedule}]")));
  input.live = true;
  std::vector<std::string> pools;
  const Scenario scenario = Must(cli::BuildScenario(input, "auto")).scenario;
  pools.reserve(scenario.pools.size());
  for (const simulation::Pool& pool : scenario.pools) pools.push_back(pool.name);
  EXPECT_THAT(pools, ElementsAre("4cpu-8Gi", "4cpu-8Gi#2", "general/m5", "general/m5#2"));
}

}  // namespace
}  // namespace snug::test
