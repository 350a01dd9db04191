// A Google Benchmark case for the search for nodes that could go, as the scaler runs it on the
// answers to a survey.

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <absl/strings/substitute.h>
#include <absl/time/clock.h>

#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/cluster_state/listing.h"
#include "libs/savings/pod_survey.h"
#include "libs/savings/pool_survey.h"

namespace snug::bench {
namespace {

constexpr int64_t kPodsPerNode = 30;
constexpr int64_t kWorkloadsPerNamespace = 20;

std::shared_ptr<const v1::Node> NodeNumber(int64_t number) {
  const JsonDocument node =
      JsonDocument::Parse(
          absl::Substitute(
              R"({"metadata": {"name": "n$0", "labels": {"kubernetes.io/hostname": "n$0", "zone": "z$1"}},
          "status": {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"}}})",
              number, number % 3))
          .value();
  return std::make_shared<v1::Node>(apis::NodeFromJson(node.root()).value());
}

// With the labels of a Helm chart. Of every four workloads, three keep their pods apart, each in
// another way.
std::shared_ptr<const v1::Pod> PodNumber(int64_t number, int64_t workload, int64_t node) {
  constexpr std::array kRules{
      R"("hostname": "$0")",
      R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
           [{"topologyKey": "kubernetes.io/hostname", "labelSelector": $1}]}})",
      R"("topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 1,
           "whenUnsatisfiable": "DoNotSchedule", "labelSelector": $1}])",
      R"("topologySpreadConstraints": [{"topologyKey": "kubernetes.io/hostname", "maxSkew": 1,
           "whenUnsatisfiable": "DoNotSchedule", "labelSelector": $1}])"};
  const std::string rule = absl::Substitute(
      kRules.at(static_cast<size_t>(workload) % kRules.size()), "app",
      absl::Substitute(R"({"matchLabels": {"app.kubernetes.io/name": "w$0"}})", workload));
  const JsonDocument pod =
      JsonDocument::Parse(
          absl::Substitute(
              R"({"metadata": {"namespace": "ns$0", "name": "w$2-5d8f7c9b6d-$1", "labels": {
            "app.kubernetes.io/name": "w$2", "app.kubernetes.io/instance": "w$2-production",
            "app.kubernetes.io/component": "server", "app.kubernetes.io/managed-by": "Helm",
            "app.kubernetes.io/version": "1.2.3", "helm.sh/chart": "w$2-1.2.3",
            "pod-template-hash": "5d8f7c9b6d"}, "ownerReferences": [
            {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "w$2-5d8f7c9b6d", "controller": true}]},
          "spec": {$3, "nodeName": "n$4", "containers": [
            {"name": "app", "resources": {"requests": {"cpu": "$5m", "memory": "512Mi"}}}]}})",
              workload / kWorkloadsPerNamespace, number, workload, rule, node,
              100 * (1 + (workload % 5))))
          .value();
  return std::make_shared<v1::Pod>(apis::PodFromJson(pod.root()).value());
}

// For one pool in three zones, which is about half full, and would lose a third of its CPU
// requests.
std::vector<std::string> AnswersFor(int64_t nodes, int64_t replicas) {
  cluster_state::Listing listing;
  const cluster_state::PolicyView policies(listing, [](const ObjectKey&) {});
  const auto no_inputs = [](const auto&, const auto&) { return planner::PlanInputs(); };
  std::vector<std::string> answers;
  for (int64_t i = 0; i < nodes * kPodsPerNode;) {
    PodList pods;
    savings::PodPromises promises;
    for (; i < nodes * kPodsPerNode && std::ssize(pods) < replicas * kWorkloadsPerNamespace; ++i) {
      pods.push_back(PodNumber(i, i / replicas, i % nodes));
      promises[pods.back()->meta().name()].fall.cores = 0.1;
    }
    for (const v1::PodsAlike& each :
         savings::SurveyPods(pods, promises, policies, no_inputs, absl::Now()))
      answers.push_back(each.SerializeAsString());
  }
  return answers;
}

// Run one case at a time, as the peak is that of the process.
void PackNodes(benchmark::State& state) {
  ObjectList<v1::Node> nodes;
  for (int64_t i = 0; i < state.range(0); ++i) nodes.push_back(NodeNumber(i));
  const std::vector<std::string> answers = AnswersFor(state.range(0), state.range(1));
  const auto peak_mebibytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) / 1024;
  };
  const double before = peak_mebibytes();
  while (state.KeepRunning()) {
    savings::PoolSurvey survey;
    double bytes = 0;
    double decoded = 0;
    for (const std::string& answer : answers) {
      bytes += static_cast<double>(answer.size());
      v1::PodsAlike pods;
      if (!pods.ParseFromString(answer)) state.SkipWithError("an answer cannot be read");
      decoded += static_cast<double>(pods.SpaceUsedLong());
      survey.AddPods(std::move(pods));
    }
    state.counters["spare"] = static_cast<double>(survey.Pools(nodes, {}).at(0).now.spare.size());
    state.counters["bus_MiB"] = bytes / (1 << 20);
    state.counters["decoded_MiB"] = decoded / (1 << 20);
  }
  state.counters["peak_MiB"] = peak_mebibytes() - before;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how the library finds its cases.
BENCHMARK(PackNodes)
    ->ArgNames({"nodes", "replicas"})
    ->ArgsProduct({{500, 5000}, {1, 5, 500}})
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace snug::bench
