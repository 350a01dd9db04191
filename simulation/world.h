#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "libs/base/object_key.h"
#include "simulation/admission.h"
#include "simulation/controller.h"
#include "simulation/nodes.h"
#include "snug/v1/usage.pb.h"

namespace snug::simulation {

// One thing that has happened, for a check or a timeline.
struct Happening {
  enum class Kind : uint8_t {
    kCreated,
    kRefused,
    kScaled,
    kResized,
    kResizeRefused,
    // The kubelet has deferred the resize, found it infeasible, or failed to apply it.
    kResizeStuck,
    // Before the pod goes.
    kEvicted,
    kDrained,
    kOomKilled,
    kFailedStart,
    kEvent,
    // Snug's reconcilers keep answering each other's writes.
    kUnrest,
    kNodeAdded,
    kNodeRemoved,
    // By its operator, for its size. Before the pod goes.
    kReplaced,
  };

  Kind kind;
  // Either may be null.
  const Controller* workload = nullptr;
  const Pod* pod = nullptr;
  std::string detail;
};

// What has changed since a watcher last asked. A name that finds nothing stands for what has gone.
struct Changes {
  std::set<ObjectKey> pods;
  std::set<std::string> nodes;
  // By name, so in the same order each time.
  std::map<std::string, const Controller*> replicas;
  std::vector<v1::OomKill> kills;
};

// New demand shows in the metrics after two ticks. An HPA reads them four times as often as an
// autoscaler, and so usually sees it first.
inline constexpr Seconds kPollDelay = 3 * kTick;

// A cluster without a vertical autoscaler, and the API through which one acts on it.
class World {
 public:
  struct Hooks {
    // A mutating webhook. It may change a new pod's sizes and annotations.
    std::function<void(Pod&)> admit;
    std::function<void(const World&, const Happening&)> observe;
  };

  World(const Scenario& scenario, Hooks hooks);
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  // Moves on to the next tick, in which nothing has happened yet. Returns false at the end.
  bool Advance();
  // Lets the HPAs, the controllers, the kubelets, the scheduler and the node autoscaler act.
  void Step();
  Outcome Finish();

  Seconds now() const { return now_; }
  // A poller asks each minute. Its first poll in each step is the first to see that step's demand.
  bool IsTimeToPoll() const { return (now_ - start_) % kMinute == kPollDelay; }
  bool IsFirstPollOfStep() const { return (now_ - start_) % step_ == kPollDelay; }

  const Scenario& scenario() const { return scenario_; }
  const Admission& admission() const { return admission_; }
  Admission& admission() { return admission_; }
  const Nodes& nodes() const { return nodes_; }
  Nodes& nodes() { return nodes_; }
  // In the scenario's order.
  std::deque<Controller>& workloads() { return controllers_; }
  const std::deque<Controller>& workloads() const { return controllers_; }
  // Null if there is none.
  Pod* FindPod(const ObjectKey& key) const;
  // Whether a node, or one that could be added, has room for such a pod.
  bool CouldSchedule(const Pod& pod) const;
  Changes TakeChanges() { return std::exchange(changes_, {}); }

  // For an autoscaler. The codes of errors are those of kube::ErrorOf.

  // `resized` is the pod's object with other requests and limits.
  absl::Status Resize(Pod& pod, v1::Pod resized);
  absl::Status Evict(Pod& pod, bool only_ask);
  // Call it soon after an eviction, as a controller is quicker than anybody else to take the room.
  // The webhook is asked, so it must not be called from within one of its passes.
  void ReplaceEvicted();
  void NoteChange(Pod& pod);
  void NoteUnrest(const Pod& pod) const { Tell(Happening::Kind::kUnrest, pod); }
  void NoteEvent(Pod& pod, const std::string& reason, const std::string& message, bool warning);

  // For the controllers.

  int64_t NextSerial() { return ++serial_; }
  // Returns false if the pod is refused. Otherwise it must stay where it is until Delete.
  bool Create(Pod& pod);
  void Finish(Pod& pod);
  void Delete(Pod& pod);
  void NoteReplaced(const Pod& pod) const { Tell(Happening::Kind::kReplaced, pod); }
  void NoteReplicas(const Controller& workload);
  void NoteKubeletStep(Pod& pod, const KubeletStep& step);

 private:
  Moment ThisMoment() const;
  void Tell(Happening::Kind kind, const Pod& pod, const std::string& detail = "") const;
  // Derives the pod's numbers from its object, and keeps the sums that they are part of.
  void Recount(Pod& pod);
  absl::Status CheckBudgets(const Pod& pod) const;

  void Schedule();
  void Bind(Pod& pod, Node& node);
  void AddNode(size_t pool);
  void ScaleDown();
  // Returns whether the node is gone.
  bool Drain(Node& node);
  void MeterNodes();

  const Scenario& scenario_;
  const Hooks hooks_;
  const Seconds start_;
  const Seconds step_;
  const Seconds end_;
  Seconds now_;
  int64_t serial_ = 0;

  Admission admission_;
  Nodes nodes_;
  std::deque<Controller> controllers_;
  std::vector<Controller*> daemon_sets_;
  // One like the template of each, which is in no list and on no node.
  std::vector<Pod> daemon_templates_;
  // The budgets that select each workload's pods, and the workloads that each budget selects.
  std::multimap<const Controller*, const DisruptionBudget*> budgets_;
  std::multimap<const DisruptionBudget*, const Controller*> budgeted_;

  std::map<ObjectKey, Pod*> pods_;
  std::vector<Pod*> unscheduled_;
  std::vector<Controller*> short_of_pods_;
  // There is a new pod or more room, so scheduling may get further than last time.
  bool worth_scheduling_ = false;
  Changes changes_;
  Outcome outcome_;
};

}  // namespace snug::simulation
