#include "cli/simulate/scenario_pools.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "cli/report/amounts.h"
#include "libs/cluster_state/pod_groups.h"

namespace snug::cli {
namespace {

// Of a node that is on its way in or out.
constexpr absl::string_view kTaintsOfChange[] = {
    "node.kubernetes.io/unschedulable", "node.cloudprovider.kubernetes.io/uninitialized",
    "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/unregistered"};

v1::Node AsNewNode(const v1::Node& given) {
  v1::Node node;
  node.mutable_meta()->set_name(given.meta().name());
  *node.mutable_meta()->mutable_labels() = given.meta().labels();
  *node.mutable_allocatable() = given.allocatable();
  for (const v1::Taint& taint : given.taints()) {
    if (!IsPassingTaint(taint.key()) && !absl::c_linear_search(kTaintsOfChange, taint.key()))
      *node.add_taints() = taint;
  }
  return node;
}

// "general/m5.large", or "8cpu-31Gi". Nodes of one type differ a little in their memory.
std::string PoolNameOf(const v1::Node& node) {
  const Amounts size = Amounts::Of(node.allocatable());
  const std::string pool = cluster_state::NodePoolOf(node);
  std::string type = cluster_state::InstanceTypeOf(node);
  if (type.empty())
    type = absl::StrCat(std::round(size.cores), "cpu-", std::round(size.bytes / kGibibyte), "Gi");
  return pool.empty() ? type : absl::StrCat(pool, "/", type);
}

// What tells apart nodes whose pool would have the same name.
auto TraitsOf(const v1::Node& node, const std::vector<simulation::Workload>& workloads) {
  std::set<std::string> taints;
  for (const v1::Taint& taint : node.taints())
    taints.insert(absl::StrCat(taint.key(), "=", taint.value(), ":", taint.effect()));
  std::vector<bool> allowed;
  allowed.reserve(workloads.size());
  for (const simulation::Workload& workload : workloads)
    allowed.push_back(Allows(workload.pod_template.placement(), node));
  // Some distributions give every node the same instance type.
  return std::tuple(std::round(Amounts::Of(node.allocatable()).cores), taints, allowed);
}

}  // namespace

std::vector<simulation::Pool> PoolForEach(const ObjectList<v1::Node>& nodes,
                                          const std::map<std::string, simulation::Pool>& bounds) {
  std::vector<simulation::Pool> pools;
  for (const auto& node : nodes) {
    simulation::Pool& pool = pools.emplace_back(bounds.at(node->meta().name()));
    pool.name = node->meta().name();
    pool.node = AsNewNode(*node);
  }
  return pools;
}

std::vector<simulation::Pool> GroupIntoPools(const ObjectList<v1::Node>& nodes,
                                             const std::vector<simulation::Workload>& workloads) {
  std::vector<simulation::Pool> pools;
  std::map<std::string, std::set<decltype(TraitsOf({}, {}))>> by_name;
  for (const auto& given : nodes) {
    // A node that has only just registered has no size yet.
    if (const Amounts size = Amounts::Of(given->allocatable()); size.cores <= 0 || size.bytes <= 0)
      continue;
    v1::Node node = AsNewNode(*given);
    std::string name = PoolNameOf(node);
    auto& variants = by_name[name];
    if (!variants.insert(TraitsOf(node, workloads)).second) continue;
    if (variants.size() > 1) absl::StrAppend(&name, "#", variants.size());
    pools.push_back({.name = std::move(name), .node = std::move(node)});
  }
  std::ranges::sort(pools, {}, &simulation::Pool::name);
  return pools;
}

simulation::Pool DefaultPool() {
  simulation::Pool pool{.name = "default"};
  pool.node.mutable_meta()->set_name(pool.name);
  *pool.node.mutable_allocatable() =
      ToProto(ResourceList{{"cpu", Quantity::FromUnits(16, Notation::kDecimal)},
                           {"memory", Quantity::FromUnits(int64_t{64} << 30, Notation::kBinary)},
                           {"pods", Quantity::FromUnits(110, Notation::kDecimal)}});
  return pool;
}

}  // namespace snug::cli
