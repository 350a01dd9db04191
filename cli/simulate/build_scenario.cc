#include "cli/simulate/build_scenario.h"

#include <absl/algorithm/container.h>

#include "cli/simulate/scenario_autoscalers.h"
#include "cli/simulate/scenario_pools.h"
#include "cli/simulate/scenario_workload.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

using simulation::Scenario;

// The most that Kubernetes supports.
constexpr int64_t kMostPods = 150'000;
constexpr int64_t kMostNodes = 5000;

std::string NameOf(const apis::Kind& kind, const v1::ObjectMeta& meta) {
  return absl::StrCat(meta.namespace_(), "/", kind.name, "/", meta.name());
}

void AddWorkloads(const ClusterInput& input, Scenario& scenario, Notes& notes) {
  std::set<std::string> names;
  for (const Workload& each : input.choice.workloads) {
    simulation::Workload workload = WorkloadToSimulate(each, input.details);
    if (names.insert(workload.Name()).second) {
      scenario.workloads.push_back(std::move(workload));
    } else {
      notes.Add("These are left out, as a workload of another API group has their kind and name",
                absl::StrCat(workload.Name(), " of ", each.ref.group()));
    }
  }
}

void AddNamespace(const ClusterInput& input, const std::string& name, Scenario& scenario,
                  Notes& notes) {
  const ClusterSnapshot& snapshot = *input.choice.snapshot;
  v1::ObjectMeta& meta =
      *scenario.namespaces.emplace_back(snapshot.NamespaceOf(name)).mutable_meta();
  meta.set_name(name);
  if (meta.uid().empty()) meta.set_uid(MadeUpUid(apis::kNamespace.Id(), {.name = name}));
  for (const auto& quota : snapshot.view().headroom().ResourceQuotasIn(name))
    scenario.resource_quotas.emplace_back(*quota).clear_used();
  for (const auto& scaler : snapshot.view().field_scalers().In(name)) {
    scenario.field_scalers.push_back(*scaler);
    notes.Add("These change nothing in a simulation, though Snug leaves their fields alone",
              NameOf(apis::kSimpleAutoScaler, scaler->meta()));
  }
}

void AddNamespaces(const ClusterInput& input, Scenario& scenario, Notes& notes) {
  const ClusterSnapshot& snapshot = *input.choice.snapshot;
  std::set<std::string> names;
  for (const Workload& workload : input.choice.workloads) names.insert(workload.ns);
  for (const std::string& name : names) AddNamespace(input, name, scenario, notes);
  for (const auto& range : snapshot.ListAll<v1::LimitRange>(apis::kLimitRange)) {
    if (names.contains(range->meta().namespace_())) scenario.limit_ranges.push_back(*range);
  }
  for (const auto& [key, budget] : input.details.budgets) {
    if (names.contains(key.ns)) scenario.disruption_budgets.push_back(budget);
  }
  // A namespace may borrow from those that have no workload.
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    for (const auto& quota : snapshot.ListAll<v1::ElasticQuota>(kind))
      scenario.elastic_quotas.emplace_back(*quota).clear_used();
  }
}

void AddPools(const ClusterInput& input, Scenario& scenario, Notes& notes) {
  const ObjectList<v1::Node> nodes = input.choice.snapshot->ListAll<v1::Node>(apis::kNode);
  scenario.pools = input.live ? GroupIntoPools(nodes, scenario.workloads)
                              : PoolForEach(nodes, input.details.pools);
  if (scenario.pools.empty()) {
    scenario.pools = {DefaultPool()};
    for (simulation::Workload& workload : scenario.workloads)
      workload.pod_template.clear_placement();
    notes.Add("No Node is known, so every pod may use one pool",
              "16 CPUs, 64Gi and 110 pods on each node");
  }
  for (const simulation::Workload& workload : scenario.workloads) {
    const auto allows = [&](const simulation::Pool& pool) {
      return Allows(workload.pod_template.placement(), pool.node);
    };
    if (!IsDaemon(workload) && absl::c_none_of(scenario.pools, allows))
      notes.Add("No pool has the labels and taints that these need, so their pods stay Pending",
                workload.Name());
  }
}

// Also among the workloads that were not chosen.
void NoteMissingTargets(const ClusterSnapshot& snapshot, Notes& notes) {
  std::map<ObjectKey, std::vector<v1::ObjectRef>> known;
  for (const Workload& workload : snapshot.AllWorkloads())
    known[{workload.ns, workload.ref.name()}].push_back(workload.ref);
  const auto check = [&](const apis::Kind& kind, const auto& scalers) {
    for (const auto& scaler : scalers.ListAll()) {
      const v1::ObjectRef& target = scaler->target();
      if (absl::c_none_of(known[{scaler->meta().namespace_(), target.name()}],
                          [&](const v1::ObjectRef& ref) { return workloads::IsSame(ref, target); }))
        notes.Add(
            "These are left out, as their target is missing or is not what its pods are sized as",
            NameOf(kind, scaler->meta()));
    }
  };
  const cluster_state::PolicyView& policies = snapshot.view().policies();
  check(apis::kHorizontalPodAutoscaler, policies.hpas());
  check(apis::kVerticalPodAutoscaler, policies.vpas());
  check(apis::kKatalystVpa, policies.katalyst_vpas());
}

absl::Status CheckSize(const Scenario& scenario) {
  int64_t nodes = 0;
  for (const simulation::Pool& pool : scenario.pools) {
    nodes += pool.min_nodes;
    if (nodes > kMostNodes)
      return Invalid("with Node ", pool.name, ", snug.dev/min-nodes asks for more than ",
                     kMostNodes, " nodes, the limit for a simulation");
  }
  int64_t pods = 0;
  for (const simulation::Workload& workload : scenario.workloads) {
    pods += IsDaemon(workload) ? nodes : workload.object.replicas();
    if (pods > kMostPods)
      return Invalid("with ", workload.Name(), ", there are more than ", kMostPods,
                     " pods, the limit for a simulation");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SimulationReport> BuildScenario(const ClusterInput& input, const std::string& mode) {
  const ClusterSnapshot& snapshot = *input.choice.snapshot;
  SimulationReport report{.mode = mode};
  Scenario& scenario = report.scenario;
  Notes notes = input.notes;
  scenario.settings = std::make_shared<v1::Settings>(snapshot.installation().settings);
  AddWorkloads(input, scenario, notes);
  AddNamespaces(input, scenario, notes);
  AddPools(input, scenario, notes);
  AddHpas(input, scenario, notes);
  AddVpas(snapshot, mode, scenario, notes);
  NoteMissingTargets(snapshot, notes);
  SNUG_RETURN_IF_ERROR(CheckSize(scenario));
  notes.AppendTo(report.notes);
  return report;
}

}  // namespace snug::cli
