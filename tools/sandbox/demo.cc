#include "tools/sandbox/demo.h"

#include <cmath>
#include <iostream>
#include <set>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>
#include <absl/time/clock.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/kinds.h"
#include "libs/apis/usage_history.h"
#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "libs/planner/plan_pod.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/size.h"
#include "tools/sandbox/demo_manifests.h"
#include "tools/sandbox/demo_nodes.h"
#include "tools/sandbox/demo_report.h"
#include "tools/sandbox/sandbox.h"

namespace snug::sandbox {
namespace {

using planner::Reason;

// A day takes 24 seconds.
constexpr double kTimeScale = 3600;

bool IsAwake(const v1::Pod& pod) {
  return absl::c_any_of(pod.containers(), [](const v1::Container& container) {
    return IsLongLived(container) && container.activity() != v1::ACTIVITY_ASLEEP;
  });
}

// The plan for a pod that has waited as long as any must.
planner::Decision EventualPlan(const Snapshot& snapshot, const v1::Pod& pod,
                               planner::Trigger trigger) {
  planner::PlanInputs inputs = snapshot.InputsFor(pod);
  inputs.trigger = trigger;
  v1::Settings settings = *inputs.settings;
  settings.clear_pod_age();
  inputs.settings = std::make_shared<v1::Settings>(settings);
  return PlanPod(pod, inputs, absl::Now());
}

bool AllRun(const Snapshot& snapshot) { return snapshot.missing_pods == 0; }

bool QuotasAddUp(const Snapshot& snapshot) {
  return absl::c_all_of(snapshot.quotas, [&](const v1::ElasticQuota& quota) {
    ResourceList sum;
    for (const v1::Pod& pod : snapshot.pods) {
      if (pod.meta().namespace_() == quota.meta().namespace_()) AddTo(sum, ChargedRequests(pod));
    }
    ResourceList used = FromProto(quota.used());
    return (!used.empty() || quota.min().size() + quota.max().size() == 0) &&
           used["cpu"] == sum["cpu"] && used["memory"] == sum["memory"];
  });
}

bool AllAdvised(const Snapshot& snapshot) {
  return absl::c_all_of(snapshot.pods, [&](const v1::Pod& pod) {
    const auto policy = snapshot.InputsFor(pod).policy;
    const bool ours =
        policy && (policy->recommender() == "default" || policy->recommender() == "snug");
    return !ours || !IsAwake(pod) || !policy->status().advice().empty() ||
           !policy->katalyst().sizes().empty();
  });
}

// Whether the sizes that a policy has taken from Snug's model are those of its history.
bool Follows(const v1::SizingPolicy& policy, const v1::UsageSummary& history) {
  // A Katalyst VPA gets a new size only if that differs by a tenth.
  const auto is_near = [](const QuantityMap& taken, const QuantityMap& target) {
    return absl::c_all_of(FromProto(taken), [&](const auto& entry) {
      const double wanted = Find(target, entry.first).value_or(entry.second).ToDouble();
      return std::abs(entry.second.ToDouble() - wanted) <= 0.1 * entry.second.ToDouble();
    });
  };
  if (policy.has_katalyst()) {
    return absl::c_all_of(policy.katalyst().sizes(), [&](const v1::ContainerSizing& sizing) {
      const v1::ContainerSummary* learned = FindNamed(history.containers(), sizing.container());
      return learned == nullptr || is_near(sizing.requests().uncapped_target(), learned->target());
    });
  }
  return absl::c_none_of(policy.status().conditions(), [](const v1::Condition& condition) {
    return condition.type() == "LowConfidence" && condition.status() == "True";
  });
}

// Until then, advice only grows a pod.
bool AllHaveADayOfHistory(const Snapshot& snapshot, const JsonDocument& histories) {
  return absl::c_all_of(histories["items"].Items(), [&](Json object) {
    const auto history = apis::UsageSummaryFromJson(object).value_or(v1::UsageSummary());
    return absl::c_none_of(history.containers(), std::mem_fn(&v1::ContainerSummary::thin)) &&
           absl::c_all_of(snapshot.pods, [&](const v1::Pod& pod) {
             const auto policy = snapshot.InputsFor(pod).policy;
             return !policy || pod.meta().namespace_() != history.meta().namespace_() ||
                    !workloads::Targets(*policy, history.target()) || Follows(*policy, history);
           });
  });
}

bool AllResized(const Snapshot& snapshot) {
  return QuotasAddUp(snapshot) && absl::c_all_of(snapshot.pods, [&](const v1::Pod& pod) {
           const bool applied =
               absl::c_all_of(pod.containers(), [](const v1::Container& container) {
                 return !IsLongLived(container) ||
                        FindPositive(container.in_force().requests(), "cpu") ==
                            FindPositive(container.resources().requests(), "cpu");
               });
           const planner::Decision decision =
               EventualPlan(snapshot, pod, planner::Trigger::kRunning);
           return (applied || pod.resize_infeasible()) && !decision.resizes && !decision.evicts;
         });
}

// Whether advice can reach the pod's workload only through a new pod.
bool NeedsReplacing(const Snapshot& snapshot, const v1::Pod& pod) {
  const Reason reason = EventualPlan(snapshot, pod, planner::Trigger::kRunning).reason;
  return (reason == Reason::kUpdateMode || reason == Reason::kQosClass ||
          reason == Reason::kWouldRestart) &&
         IsAwake(pod) && EventualPlan(snapshot, pod, planner::Trigger::kAdmission).resizes;
}

class Demo {
 public:
  Demo(const DemoOptions& options, const Installation& installation, Sandbox& sandbox,
       std::stop_token stop)
      : options_(options), installation_(installation), sandbox_(sandbox), stop_(std::move(stop)) {}

  absl::Status Run(const std::vector<ManifestSource>& manifests) {
    SNUG_RETURN_IF_ERROR(sandbox_.Up({.real_node = options_.real_node, .time_scale = kTimeScale},
                                     std::bind_front(&Demo::Say, this)));
    SNUG_ASSIGN_OR_RETURN(client_, AdminClient(sandbox_.dir(), registry_));

    Say("Applying the workloads, without their autoscalers");
    SNUG_ASSIGN_OR_RETURN(const std::vector<std::string> autoscalers,
                          ApplyAllButAutoscalers(sandbox_.kubectl(), manifests));
    SNUG_RETURN_IF_ERROR(Await("pods to run", absl::Seconds(25), [](const Snapshot& now) {
      return AllRun(now) && QuotasAddUp(now);
    }));
    const Snapshot before = latest_;

    Say("Applying the autoscalers");
    for (const std::string& autoscaler : autoscalers)
      SNUG_RETURN_IF_ERROR(sandbox_.kubectl().Apply(autoscaler));
    SNUG_RETURN_IF_ERROR(AddMissingAutoscalers());
    Say(absl::StrCat("Learning from usage, with time windows shortened ", kTimeScale,
                     " times: a day takes 24 s"));
    SNUG_RETURN_IF_ERROR(Await("advice", absl::Seconds(20), AllAdvised));
    Say("Advice is out. It only grows pods until it rests on a day of history");
    SNUG_RETURN_IF_ERROR(Await("a day of history", absl::Seconds(60), [this](const Snapshot& now) {
      const auto histories = client_->Fetch({.path = apis::kUsageHistory.Path(), .stop = stop_});
      return histories.ok() && AllHaveADayOfHistory(now, *histories);
    }));
    SNUG_RETURN_IF_ERROR(ReplacePods());
    Say("Waiting for pods to reach their advice");
    SNUG_RETURN_IF_ERROR(Await("resizes", absl::Seconds(30), AllResized));

    std::cout
        << '\n'
        << Report(before, latest_) << '\n'
        << (options_.real_node
                ? "The containers were real, and the kubelet measured their usage."
                : "Nodes were simulated: usage is a pod's annotation sandbox.snug.dev/usage, or "
                  "30% of its\n"
                  "first request. Everything else was real. --real-node runs real containers.")
        << "\nTime windows were shortened: a second here stood for an hour on a cluster.\n";
    SNUG_ASSIGN_OR_RETURN(const os::Path page, Annotate(WriteHtmlReport(), "the HTML report"));
    std::cout << "\nOpen what `kubectl snug report -A -o html` makes of this cluster:\n  file://"
              << page.string() << '\n';
    return unfinished_;
  }

 private:
  void Say(const std::string& text) const {
    std::cout << absl::StrFormat("[%3ds] %s\n", absl::ToInt64Seconds(Instant::Now() - started_),
                                 text)
              << std::flush;
  }

  // Running out of patience does not end the demo, whose table shows how far things got.
  absl::Status Await(const std::string& what, absl::Duration patience,
                     const std::function<bool(const Snapshot&)>& done) {
    Instant deadline = Instant::Now() + patience;
    size_t most_pods = 0;
    do {
      SNUG_ASSIGN_OR_RETURN(latest_, Snapshot::Read(*client_, stop_));
      if (done(latest_)) return absl::OkStatus();
      SNUG_ASSIGN_OR_RETURN(const int64_t added,
                            options_.real_node ? 0 : nodes_.AddFor(latest_, *client_));
      if (added > 0)
        Say(absl::StrCat("Adding ", added, " more simulated node", added == 1 ? "" : "s",
                         ", as pods have found no room"));
      // A large fleet takes longer to start.
      if (latest_.pods.size() > most_pods) deadline = Instant::Now() + patience;
      most_pods = std::max(most_pods, latest_.pods.size());
      if (Instant::Now() < deadline) continue;
      Say("Gave up waiting for " + what + ". The cluster's warnings:");
      std::cout << sandbox_.kubectl().Run({"events", "-A", "--types=Warning"}).value_or("");
      unfinished_.Update(absl::DeadlineExceededError("gave up waiting for " + what));
      return absl::OkStatus();
    } while (os::Sleep(absl::Milliseconds(250), stop_));
    return absl::CancelledError("interrupted");
  }

  // Enrolment then decides, though it may not have yet.
  absl::StatusOr<bool> HasModeLabel(const std::string& ns, const v1::ObjectRef& workload) {
    for (const std::string& path : {apis::kNamespace.Path({.name = ns}),
                                    workloads::FindKind(workload)->Path({ns, workload.name()})}) {
      SNUG_ASSIGN_OR_RETURN(const JsonDocument object, client_->FetchIfExists(path, stop_));
      if (object["metadata"]["labels"][apis::kModeLabel]) return true;
    }
    return false;
  }

  // With the plugin, as a user would. It stays when the sandbox goes.
  absl::StatusOr<os::Path> WriteHtmlReport() const {
    const os::Path plugin =
        os::Path(installation_.Program("sandbox")).replace_filename("kubectl-snug");
    SNUG_ASSIGN_OR_RETURN(const os::Outcome report,
                          os::Run({.argv = {plugin, "report", "-A", "-o", "html", "--kubeconfig",
                                            sandbox_.dir() / "kubeconfig"}},
                                  {.stop = stop_}));
    if (report.exit_code != 0) return absl::UnknownError(report.err);
    SNUG_ASSIGN_OR_RETURN(os::TemporaryFolder folder, os::TemporaryFolder::Create("snug-report"));
    SNUG_RETURN_IF_ERROR(os::WriteFile(folder.path() / "report.html", report.out));
    return folder.Release() / "report.html";
  }

  absl::Status AddMissingAutoscalers() {
    SNUG_ASSIGN_OR_RETURN(latest_, Snapshot::Read(*client_, stop_));
    std::set<std::string> added;
    for (const v1::Pod& pod : latest_.pods) {
      const v1::ObjectRef workload = latest_.WorkloadOf(pod);
      if (latest_.InputsFor(pod).policy || !workloads::IsBuiltIn(workload) || !IsAwake(pod))
        continue;
      SNUG_ASSIGN_OR_RETURN(const bool labelled, HasModeLabel(pod.meta().namespace_(), workload));
      if (labelled) continue;
      const std::string autoscaler = InPlaceAutoscaler(pod.meta().namespace_(), workload);
      if (!added.insert(autoscaler).second) continue;
      Say(absl::StrCat(workload.kind(), " ", workload.name(),
                       " has no VerticalPodAutoscaler; adding one in mode InPlace"));
      SNUG_RETURN_IF_ERROR(sandbox_.kubectl().Apply(autoscaler));
    }
    return absl::OkStatus();
  }

  absl::Status ReplacePods() {
    std::set<std::string> replaced;
    for (const v1::Pod& pod : latest_.pods) {
      if (!NeedsReplacing(latest_, pod)) continue;
      if (replaced.empty())
        Say("Deleting the pods that cannot be resized in place, as a rollout would");
      replaced.insert(pod.meta().uid());
      SNUG_RETURN_IF_ERROR(sandbox_.kubectl()
                               .Run({"delete", "pod", pod.meta().name(), "-n",
                                     pod.meta().namespace_(), "--grace-period=1", "--wait=false"})
                               .status());
    }
    const size_t count = latest_.pods.size();
    return Await("new pods that carry the advice", absl::Seconds(20), [&](const Snapshot& now) {
      return now.pods.size() >= count && absl::c_none_of(now.pods, [&](const v1::Pod& pod) {
               const bool sized =
                   absl::c_any_of(pod.containers(), std::mem_fn(&v1::Container::has_original));
               return replaced.contains(pod.meta().uid()) || (!sized && NeedsReplacing(now, pod));
             });
    });
  }

  const DemoOptions& options_;
  const Installation& installation_;
  Sandbox& sandbox_;
  const std::stop_token stop_;
  const Instant started_ = Instant::Now();
  Registry registry_;
  std::unique_ptr<kube::Client> client_;
  Snapshot latest_;
  NodeAdder nodes_;
  absl::Status unfinished_;
};

}  // namespace

absl::Status RunDemo(const DemoOptions& options, const Installation& installation,
                     const std::stop_token& stop) {
  std::vector<std::string> paths = options.manifests;
  if (paths.empty()) paths.push_back(installation.Share("sandbox/samples.yaml"));
  SNUG_ASSIGN_OR_RETURN(const std::vector<ManifestSource> manifests, ReadManifests(paths, stop));
  SNUG_ASSIGN_OR_RETURN(os::TemporaryFolder folder, os::TemporaryFolder::Create("snug-demo"));
  Sandbox sandbox(folder.path(), installation, stop);
  const absl::Status status = Demo(options, installation, sandbox, stop).Run(manifests);
  if (!options.keep || (!status.ok() && !absl::IsDeadlineExceeded(status))) return status;

  SNUG_RETURN_IF_ERROR(sandbox.Detach());
  const std::string dir = folder.Release();
  std::cout << "\nThe sandbox is still up:\n  export KUBECONFIG=" << dir << "/kubeconfig\n  " << dir
            << "/kubectl get vpa -A\n  " << installation.Program("sandbox") << " down --dir " << dir
            << '\n';
  return status;
}

}  // namespace snug::sandbox
