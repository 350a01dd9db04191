#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/resources/selector.h"
#include "libs/resources/size.h"
#include "libs/settings/settings.h"
#include "simulation/hpa.h"
#include "snug/v1/factors.pb.h"
#include "snug/v1/limits.pb.h"
#include "snug/v1/policy.pb.h"

// What a simulation is given: a cluster's objects, and the demand on it.
namespace snug::simulation {

// What one container would use if no limit held it back. Each has one entry for each step.
struct Demand {
  // Of all its pods together.
  std::vector<double> cores;
  // Of one pod.
  std::vector<double> bytes;
};

// How a container's use depends on its own run. No trace shows this, so only seeded worlds set it.
struct Behaviour {
  // On top of the demand, from each start. It may be one replica's fault.
  double leak_bytes_per_hour = 0;
  bool only_first_replica_leaks = false;
  // Its CPU demand is that of each pod, as for an agent whose work comes with its node.
  bool cores_per_pod = false;
  // Every replica but the first uses only this share of its demand, as a standby does.
  double share_of_others = 1;
  // Its memory is at least this share of the limit that it started with.
  double heap_share = 0;
  // The work before it is ready. If that takes longer than the deadline, a probe restarts it.
  double start_core_seconds = 0;
  absl::Duration start_deadline = absl::InfiniteDuration();
};

// How a workload of a custom kind runs its pods.
struct Operator {
  // The custom objects between the pods and the workload, nearest first.
  std::vector<v1::ObjectRef> links;
  bool has_scale = true;
  // It replaces each pod whose size is not the template's.
  bool replaces_sized_pods = false;
};

struct Workload {
  // With its namespace, name, group and kind. A pod without a controller has the kind "Pod".
  // `replicas` is how many pods it starts with, or how many a run of a Job has.
  v1::Workload object;
  // As the manifest has it: no defaults are filled in, and it has no status.
  v1::Pod pod_template;
  // By container name. A container that is missing is never measured.
  std::map<std::string, Demand> demand;
  // Whether it has pods, for each step. Empty means always. Each stretch is one run of a Job.
  std::vector<bool> present;
  std::optional<Hpa> hpa;
  // From the start of a container until it is ready.
  absl::Duration start_time = absl::Seconds(30);
  // False for `restartPolicy: Never`. A Job then tries so many more pods in one run.
  bool restarts_containers = true;
  int64_t backoff_limit = 6;
  // What concerns one container is about its first regular one.
  Behaviour behaviour;
  Operator custom;

  // "shop/Deployment/web".
  std::string Name() const {
    return object.meta().namespace_() + "/" + object.kind() + "/" + object.meta().name();
  }
};

// Nodes of one shape, which a node autoscaler adds and removes.
struct Pool {
  std::string name;
  // Its labels, taints and allocatable resources.
  v1::Node node;
  int64_t min_nodes = 0;
  int64_t max_nodes = std::numeric_limits<int64_t>::max();
};

// A PodDisruptionBudget.
struct DisruptionBudget {
  struct Count {
    int64_t value = 0;
    bool percent = false;
  };

  std::string ns;
  std::string name;
  // An empty one selects all pods of the namespace.
  Selector selector;
  std::optional<Count> min_available;
  std::optional<Count> max_unavailable;
};

struct Outage {
  enum class Of : uint8_t {
    // Every service is killed, and starts again from what it has stored.
    kAll,
    kWebhook,
    // The other services see no change and no usage.
    kWatcher,
  };

  Of of = Of::kAll;
  absl::Time from;
  absl::Time until;
};

struct Scenario {
  // The demand holds through each step. A step is from one to five whole minutes, and the start is
  // on a whole minute.
  absl::Time start;
  absl::Duration step = absl::Minutes(5);
  int64_t steps = 0;
  // This much at the start is not counted.
  absl::Duration warm_up = absl::Hours(24);

  // Each has a name of its own.
  std::vector<Workload> workloads;
  std::vector<Pool> pools;
  // A node goes only if its pods request less than this share of it, and fit on the others.
  double scale_down_utilization = 0.5;
  // Every namespace of a workload is among them.
  std::vector<v1::Namespace> namespaces;
  // The VPAs that act, enrolled ones included. Their status is ignored.
  std::vector<v1::SizingPolicy> vpas;
  // As the planner reads them. Those that can be simulated are also with their workloads.
  std::vector<v1::HorizontalScaler> hpas;
  // They scale nothing, but Snug leaves what they own alone.
  std::vector<v1::FieldScaler> field_scalers;
  std::vector<v1::LimitRange> limit_ranges;
  std::vector<v1::ResourceQuota> resource_quotas;
  std::vector<v1::ElasticQuota> elastic_quotas;
  std::vector<DisruptionBudget> disruption_budgets;

  std::shared_ptr<const v1::Settings> settings = settings::Defaults();
  std::vector<Outage> outages;

  absl::Time End() const { return start + step * steps; }
};

}  // namespace snug::simulation
