#include "services/scaler/scaler.h"

#include <cmath>

#include <absl/time/clock.h>

#include "libs/apis/pod_patch.h"
#include "libs/base/hash.h"
#include "libs/bus/messages.h"
#include "libs/bus/usage.h"
#include "libs/resources/containers.h"
#include "libs/sizing/planner.h"
#include "libs/sizing/sleep.h"

namespace snug::scaler {
namespace {

using sizing::Reason;

// A pod also becomes due by getting older, which no event announces.
constexpr absl::Duration kResync = absl::Minutes(1);
constexpr absl::Duration kEvictionRetry = absl::Seconds(2);

std::string Label(Reason reason) { return std::string(NameOf(reason)); }

// Changes with the sizes that the policy wants, and not with what it observes.
uint64_t WantedSizesOf(const v1::SizingPolicy& policy) {
  v1::ExactSizing wanted;
  for (const v1::ContainerSizing& sizing : policy.exact().sizes()) {
    v1::ContainerSizing& targets = *wanted.add_sizes();
    targets.set_pod(sizing.pod());
    targets.set_container(sizing.container());
    *targets.mutable_requests()->mutable_target() = sizing.requests().target();
    *targets.mutable_limits()->mutable_target() = sizing.limits().target();
  }
  return StableHash(bus::Encode(wanted));
}

}  // namespace

Scaler::Scaler(runtime::Service& service, runtime::Controller& controller,
               bus::DecisionSender& decisions, const sizing::Pace& pace)
    : service_(service),
      pace_(pace),
      controller_(controller),
      decisions_(decisions),
      queue_(controller.AddQueue("pods", std::bind_front(&Scaler::Reconcile, this))),
      view_(controller_.mirrors(), [this](const ObjectKey& key) { queue_.Add({.ns = key.ns}); }),
      pods_(controller_.mirrors().Add<v1::Pod>(apis::kPod.Id(),
                                               std::bind_front(&Scaler::OnPod, this))),
      plans_(service.registry().Counter("snug_plans_total",
                                        "Plans made for running pods, by reason.")),
      resizes_(service.registry().Counter(
          "snug_resizes_total", "Resizes and evictions that the API server accepted, by reason.")) {
}

absl::Status Scaler::Serve() {
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription usage,
      bus::SubscribeToUsage(service_.bus(), service_.registry(), service_.options().instance,
                            std::bind_front(&Scaler::OnUsage, this)));
  return controller_.Serve();
}

void Scaler::OnPod(const ObjectKey& key) {
  // A container that runs at the floor goes before every pod that is merely off target.
  const auto pod = pods_.Find(key);
  queue_.Add(key, pod && sizing::IsWaking(*pod) ? -absl::InfiniteDuration() : absl::ZeroDuration());
}

void Scaler::OnUsage(const v1::UsageBatch& batch) {
  const std::scoped_lock lock(mutex_);
  for (const v1::PodUsage& usage : batch.pods()) {
    if (const auto pod = pods_.Find({.ns = batch.namespace_(), .name = usage.name()}))
      memory_.Record(*pod, usage);
  }
}

absl::StatusOr<runtime::Requeue> Scaler::Reconcile(const ObjectKey& key,
                                                   const std::stop_token& stop) {
  if (key.name.empty()) {
    for (const auto& pod : pods_.List(key.ns))
      queue_.Add({.ns = key.ns, .name = pod->meta().name()});
    return runtime::kNever;
  }
  // Asked first: what is read after a "yes" is at least as new.
  const bool stale = !controller_.mirrors().InSync().ok();
  const std::shared_ptr<const v1::Pod> pod = pods_.Find(key);
  if (!pod) {
    const std::scoped_lock lock(mutex_);
    memory_.Forget(key);
    return runtime::kNever;
  }

  // Such a pod is left to zeropod's own manager, which would undo a resize.
  if (!service_.options().apis.contains("zeropod") && sizing::ReportsActivity(*pod))
    return runtime::kNever;

  const absl::Time now = absl::Now();
  sizing::Surroundings around = Around(*pod, stale, now);
  sizing::Plan plan = PlanPod(*pod, around, now);
  // Asked only when it matters, so that a cluster at rest makes no call.
  if (plan.resizes) {
    SNUG_ASSIGN_OR_RETURN(around.cluster_resizes, controller_.writer().discovery().HasSubresource(
                                                      apis::kPod, "resize", stop));
    if (!around.cluster_resizes) plan = PlanPod(*pod, around, now);
  }
  plans_.Add({{"reason", Label(plan.reason)}}).Increment();
  if (plan.Evicts()) return Evict(*pod, around, plan, stop);
  SNUG_RETURN_IF_ERROR(Apply(*pod, plan, stop));
  if (plan.Took(Reason::kStaleView)) return runtime::kSoon;
  return around.policy || IsObstacle(plan.reason) ? service_.options().Scaled(kResync)
                                                  : runtime::kNever;
}

sizing::Surroundings Scaler::Around(const v1::Pod& pod, bool stale, absl::Time now) {
  sizing::Surroundings around = view_.Around(pod.meta(), sizing::Stage::kRunning);
  around.pace = pace_;
  around.stale = stale;
  const std::scoped_lock lock(mutex_);
  around.memory_in_use_bytes = memory_.Of(pod, now);
  return around;
}

absl::Status Scaler::Apply(const v1::Pod& pod, const sizing::Plan& plan,
                           const std::stop_token& stop) {
  kube::Writer& writer = controller_.writer();
  if (IsObstacle(plan.reason)) ReportObstacle(pod, plan.reason, plan.Explain(), stop);
  if (!plan.pod) return absl::OkStatus();

  // A size is remembered before it is overwritten. The write comes back as an event, and the pass
  // for that resizes the pod, so stopping between the two loses nothing.
  if (std::optional<std::string> notes = apis::NotesPatch(pod, *plan.pod)) {
    SNUG_RETURN_IF_ERROR(writer.Apply(
        apis::kPod, pod.meta(), {.body = *std::move(notes), .why = "sizes to remember"}, stop));
    if (!writer.dry_run()) return absl::OkStatus();
  }
  if (!plan.resizes) return absl::OkStatus();
  const absl::Status status = writer.Apply(apis::kPod, pod.meta(),
                                           {.subresource = "resize",
                                            .content_type = kube::kStrategicMergePatch,
                                            .body = apis::ResizePatch(pod, *plan.pod),
                                            .why = plan.Explain()},
                                           stop);
  if (status.ok()) ReportChange(pod, plan, stop);
  if (absl::IsPermissionDenied(status) || absl::IsFailedPrecondition(status)) {
    ReportObstacle(pod, Reason::kResizeRefused, std::string(status.message()), stop);
  }
  return status;
}

absl::StatusOr<runtime::Requeue> Scaler::Evict(const v1::Pod& pod,
                                               const sizing::Surroundings& around,
                                               const sizing::Plan& plan,
                                               const std::stop_token& stop) {
  const absl::Time now = absl::Now();
  const std::string& policy = around.policy->meta().uid();
  const auto neighbours = pods_.List(pod.meta().namespace_());
  std::vector<EvictionGate::Sibling> siblings;
  for (const auto& other : neighbours) {
    sizing::Surroundings theirs = view_.Around(other->meta(), sizing::Stage::kRunning);
    if (!theirs.policy || theirs.policy->meta().uid() != policy ||
        other->phase() == v1::POD_PHASE_FINISHED)
      continue;
    theirs.pace = pace_;
    theirs.cluster_resizes = around.cluster_resizes;
    siblings.push_back({.pod = other.get(), .due = PlanPod(*other, theirs, now).Evicts()});
  }
  std::unique_lock lock(mutex_);
  const std::optional<EvictionGate::Wait> wait =
      gate_.Admit(policy, WantedSizesOf(*around.policy), pod, siblings, now);
  lock.unlock();
  if (wait && wait->lasting) ReportObstacle(pod, Reason::kCannotEvict, wait->why, stop);
  // The more pods wait, the less often each asks.
  const absl::Duration retry =
      RandomBetween(absl::ZeroDuration(), kEvictionRetry * std::sqrt(siblings.size())) +
      runtime::kSoon;
  if (wait) return retry;

  const absl::Status status = controller_.writer().Create(
      apis::kPod, KeyOf(pod.meta()),
      {.subresource = "eviction", .body = apis::EvictionOf(pod), .why = plan.Explain()}, stop);
  if (status.ok()) {
    ReportChange(pod, plan, stop);
    return runtime::kNever;
  }
  // If no answer came, the pod may be gone all the same.
  if (absl::IsUnavailable(status)) return status;
  lock.lock();
  gate_.Cancel(policy);
  lock.unlock();
  if (absl::IsResourceExhausted(status))
    ReportObstacle(pod, Reason::kCannotEvict, std::string(status.message()), stop);
  return status;
}

void Scaler::ReportChange(const v1::Pod& pod, const sizing::Plan& plan,
                          const std::stop_token& stop) {
  decisions_.Send(apis::kPod.name, pod.meta(), NameOf(plan.reason), plan.Explain());
  if (controller_.writer().dry_run()) return;
  resizes_.Add({{"reason", Label(plan.reason)}}).Increment();
  controller_.writer().Record(apis::kPod, pod.meta(),
                              {.reason = Label(plan.reason), .message = plan.Explain()}, stop);
}

void Scaler::ReportObstacle(const v1::Pod& pod, Reason reason, const std::string& message,
                            const std::stop_token& stop) {
  const kube::Event event{.warning = true,
                          .reason = Label(reason),
                          .message = message,
                          .quiet_for = kube::kEventLifetime};
  if (controller_.writer().Record(apis::kPod, pod.meta(), event, stop))
    decisions_.Send(apis::kPod.name, pod.meta(), event.reason, message);
}

}  // namespace snug::scaler
