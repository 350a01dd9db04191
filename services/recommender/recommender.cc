#include "services/recommender/recommender.h"

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include "libs/apis/vpa.h"
#include "libs/bus/oom_log.h"
#include "libs/bus/usage.h"
#include "services/recommender/katalyst_status.h"
#include "services/recommender/status.h"

namespace snug::recommender {
namespace {

// A manifest's objects arrive one by one; this lets them be seen together.
constexpr absl::Duration kSettleTime = absl::Milliseconds(500);
constexpr absl::Duration kResync = absl::Minutes(1);

}  // namespace

Recommender::Recommender(runtime::Service& service, runtime::Controller& controller,
                         std::string name, const forecast::Settings& settings)
    : service_(service),
      name_(std::move(name)),
      settings_(settings),
      controller_(controller),
      queue_(controller.AddQueue("vpas", std::bind_front(&Recommender::Reconcile, this))),
      view_(controller.mirrors(), [this](const ObjectKey& key) { OnChange(key.ns, kSettleTime); }),
      pods_(controller.mirrors().Add<v1::Pod>(
          apis::kPod.Id(), [this](const ObjectKey& key) { katalyst_.OnPodChange(key.ns); })),
      katalyst_(service, controller, view_, pods_, std::bind_front(&Recommender::Advise, this)),
      samples_(service.registry()
                   .Counter("snug_usage_samples_total", "Pods' samples taken into a history.")
                   .Add({})),
      workloads_(service.registry()
                     .Gauge("snug_histories", "Workloads with a history in this replica.")
                     .Add({})),
      histories_(settings_) {}

absl::Status Recommender::Serve() {
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription usage,
      bus::SubscribeToUsage(service_.bus(), service_.registry(), service_.options().instance,
                            std::bind_front(&Recommender::OnUsage, this)));
  controller_.AddTask(std::bind_front(&Recommender::FollowKills, this));
  return controller_.Serve();
}

void Recommender::OnChange(const std::string& ns, absl::Duration delay) {
  queue_.Add({.ns = ns}, delay);
  katalyst_.OnChange(ns);
}

forecast::AdviceList Recommender::Advise(const v1::SizingPolicy& policy) {
  const std::scoped_lock lock(mutex_);
  return histories_.Advise(policy);
}

void Recommender::OnUsage(const v1::UsageBatch& batch) {
  const sizing::Policies served = ServedPolicies(batch.namespace_());
  if (served.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const v1::PodUsage& usage : batch.pods()) {
    const auto pod = pods_.Find({.ns = batch.namespace_(), .name = usage.name()});
    if (!pod) continue;
    for (const WorkloadKey& workload : AdvisedWorkloadsOf(*pod, served)) {
      histories_.AddUsage(workload, *pod, usage);
      samples_.Increment();
    }
  }
  OnChange(batch.namespace_(), absl::ZeroDuration());
}

void Recommender::OnKill(const v1::OomKill& kill) {
  const std::string& ns = kill.pod().meta().namespace_();
  for (const WorkloadKey& workload : AdvisedWorkloadsOf(kill.pod(), ServedPolicies(ns))) {
    const std::scoped_lock lock(mutex_);
    histories_.AddKill(workload, kill);
    OnChange(ns, absl::ZeroDuration());
  }
}

void Recommender::FollowKills(const std::stop_token& stop) {
  // A kill can be placed only once its namespace's policies are here, so each change of partitions
  // reads the log again.
  uint64_t synced_partitions = 0;
  const auto generation = [&] {
    const uint64_t held = controller_.HeldPartitions().to_ullong();
    if (controller_.mirrors().InSync().ok()) synced_partitions = held;
    return synced_partitions;
  };
  bus::OomLog(service_.bus(), service_.options().instance)
      .Follow(service_.registry(), generation, std::bind_front(&Recommender::OnKill, this), stop);
}

absl::StatusOr<runtime::Requeue> Recommender::Reconcile(const ObjectKey& key,
                                                        const std::stop_token& stop) {
  if (!controller_.mirrors().InSync().ok()) return runtime::kSoon;
  const sizing::Policies served = ServedPolicies(key.ns);
  std::map<WorkloadKey, std::set<std::string>> containers;
  std::set<std::string> pod_uids;
  for (const auto& pod : pods_.List(key.ns)) {
    for (const WorkloadKey& workload : AdvisedWorkloadsOf(*pod, served)) {
      pod_uids.insert(pod->meta().uid());
      for (const v1::Container& container : pod->containers())
        containers[workload].insert(container.name());
    }
  }
  std::unique_lock lock(mutex_);
  const bool has_history = histories_.Sweep(key.ns, pod_uids, absl::Now());
  workloads_.Set(static_cast<double>(histories_.size()));
  lock.unlock();

  absl::Status status;
  for (const auto& policy : view_.vpas().List(key.ns)) {
    if (controller_.writer().RecordIfMalformed(apis::kVerticalPodAutoscaler, policy->meta(),
                                               stop) ||
        !Serves(*policy))
      continue;
    Findings findings{.advice = Advise(*policy)};
    findings.containers = containers[WorkloadKey::Of(key.ns, policy->target())];
    findings.unsupported = WhyUnsupported(policy->target(), view_.WorkloadsIn(key.ns));
    if (const std::optional<v1::PolicyStatus> next = NextStatus(*policy, findings, absl::Now())) {
      status.Update(
          controller_.writer().ApplyToStatus(apis::kVerticalPodAutoscaler, policy->meta(),
                                             {.body = apis::VpaStatusPatch(policy->meta(), *next),
                                              .why = "advice or conditions changed"},
                                             stop));
    }
  }
  SNUG_RETURN_IF_ERROR(status);
  return has_history || !served.empty() ? service_.options().Scaled(kResync) : runtime::kNever;
}

bool Recommender::Serves(const v1::SizingPolicy& policy) const {
  if (policy.has_exact()) return AsksForSnugsModel(policy);
  return policy.meta().problem().empty() &&
         (policy.recommender() == name_ || policy.recommender() == "snug");
}

sizing::Policies Recommender::ServedPolicies(const std::string& ns) const {
  sizing::Policies policies = view_.PoliciesIn(ns);
  std::erase_if(policies, [this](const auto& policy) { return !Serves(*policy); });
  return policies;
}

std::vector<WorkloadKey> Recommender::AdvisedWorkloadsOf(const v1::Pod& pod,
                                                         const sizing::Policies& served) const {
  std::vector<WorkloadKey> workloads;
  if (served.empty()) return workloads;
  const std::string& ns = pod.meta().namespace_();
  for (const v1::ObjectRef& target : sizing::TargetsOf(pod.meta(), view_.WorkloadsIn(ns))) {
    if (absl::c_any_of(served,
                       [&](const auto& policy) { return sizing::Targets(*policy, target); })) {
      workloads.push_back(WorkloadKey::Of(ns, target));
    }
  }
  return workloads;
}

}  // namespace snug::recommender
