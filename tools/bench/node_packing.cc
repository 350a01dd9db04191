// A Google Benchmark case for the report's search for nodes that could go.

#include <benchmark/benchmark.h>

#include <deque>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/savings/node_pools.h"

namespace snug::bench {
namespace {

constexpr int64_t kPodsPerNode = 30;

// One pool in three zones, about half full.
class Pool {
 public:
  Pool(int64_t size, int64_t replicas) {
    for (int64_t i = 0; i < size; ++i) AddNode(i);
    for (int64_t i = 0; i < size * kPodsPerNode; ++i)
      AddPod(i / replicas, i, nodes_[static_cast<size_t>(i % size)]);
  }

  const std::vector<savings::LoadedNode>& nodes() const { return nodes_; }

 private:
  void AddNode(int64_t number) {
    const JsonDocument node =
        JsonDocument::Parse(
            absl::Substitute(
                R"({"metadata": {"name": "n$0", "labels": {"kubernetes.io/hostname": "n$0", "zone": "z$1"}},
            "status": {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"},
                       "conditions": [{"type": "Ready", "status": "True"}]}})",
                number, number % 3))
            .value();
    nodes_.push_back({std::make_shared<v1::Node>(apis::NodeFromJson(node.root()).value())});
  }

  // Of every four workloads, three keep their pods apart, each in another way.
  void AddPod(int64_t workload, int64_t number, savings::LoadedNode& node) {
    constexpr std::array kRules{
        R"("hostname": "$0")",
        R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
             [{"topologyKey": "kubernetes.io/hostname", "labelSelector": $1}]}})",
        R"("topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 1,
             "whenUnsatisfiable": "DoNotSchedule", "labelSelector": $1}])",
        R"("topologySpreadConstraints": [{"topologyKey": "kubernetes.io/hostname", "maxSkew": 1,
             "whenUnsatisfiable": "DoNotSchedule", "labelSelector": $1}])"};
    const std::string rule =
        absl::Substitute(kRules.at(static_cast<size_t>(workload) % kRules.size()), "app",
                         absl::Substitute(R"({"matchLabels": {"app": "w$0"}})", workload));
    const JsonDocument pod =
        JsonDocument::Parse(
            absl::Substitute(
                R"({"metadata": {"namespace": "ns$0", "name": "p$1", "labels": {"app": "w$2"}},
            "spec": {$3, "containers": [{"name": "app"}]}})",
                workload / 20, number, workload, rule))
            .value();
    node.pods.push_back({.pod = &pods_.emplace_back(apis::PodFromJson(pod.root()).value()),
                         .needs = &needs_.emplace_back(savings::NeedsOf(pod.root())),
                         .requests = {0.1 * static_cast<double>(1 + (workload % 5)), 1 << 29}});
  }

  std::deque<v1::Pod> pods_;
  std::deque<savings::PodNeeds> needs_;
  std::vector<savings::LoadedNode> nodes_;
};

void PackNodes(benchmark::State& state) {
  const Pool pool(state.range(0), state.range(1));
  while (state.KeepRunning()) {
    const size_t spare = savings::PoolsOf(pool.nodes()).at(0).spare.size();
    state.counters["spare"] = static_cast<double>(spare);
  }
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how the library finds its cases.
BENCHMARK(PackNodes)
    ->ArgNames({"nodes", "replicas"})
    ->ArgsProduct({{500, 5000}, {5, 500}})
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace snug::bench
