#include "services/scaler/pods/pod_reconciler.h"

#include <absl/time/clock.h>

#include "libs/apis/pod_patch.h"
#include "libs/bus/messages.h"
#include "libs/bus/usage.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "services/scaler/pods/node_headroom.h"
#include "services/scaler/pods/requeue.h"

namespace snug::scaler {
namespace {

using sizing::Reason;

constexpr absl::Duration kResync = absl::Minutes(1);

}  // namespace

Scaler::Scaler(const Context& context)
    : context_(context),
      queue_(context, std::bind_front(&Scaler::Reconcile, this)),
      pods_(context.controller.mirrors().Add<v1::Pod>(apis::kPod.Id(),
                                                      std::bind_front(&Scaler::OnPod, this))),
      reporter_(context),
      records_(context),
      turns_(context, records_, reporter_),
      gauges_(context.service.registry()),
      plans_(context.service.registry().Counter("snug_plans_total",
                                                "Plans made for running pods, by reason.")) {}

absl::Status Scaler::Serve() {
  runtime::Service& service = context_.service;
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription usage,
      bus::SubscribeToUsage(service.bus(), service.registry(), service.options().instance,
                            std::bind_front(&Scaler::OnUsage, this)));
  return context_.controller.Serve();
}

void Scaler::OnPod(const ObjectKey& key) {
  const auto pod = pods_.Find(key);
  gauges_.Update(key, pod.get());
  queue_.OnPod(key, pod.get());
}

void Scaler::OnUsage(const v1::UsageBatch& batch) {
  const absl::Time now = absl::Now();
  for (const v1::PodUsage& usage : batch.pods()) {
    const auto pod = pods_.Find({.ns = batch.namespace_(), .name = usage.name()});
    if (!pod) continue;
    const bool unknown = context_.usage.MemoryOf(*pod, now).empty();
    context_.usage.Record(*pod, usage);
    // It may have gone, and been forgotten, in the meantime.
    if (!pods_.Find(KeyOf(pod->meta()))) context_.usage.Forget(KeyOf(pod->meta()));
    // Its memory limit may have been waiting for a sample.
    if (unknown) queue_.Add(*pod);
  }
}

absl::StatusOr<runtime::Requeue> Scaler::Reconcile(const ObjectKey& key,
                                                   const std::stop_token& stop) {
  // Asked first: what is read after a "yes" is at least as new.
  const bool stale = !context_.controller.mirrors().InSync().ok();
  const std::shared_ptr<const v1::Pod> pod = pods_.Find(key);
  // After a take-over the kinds arrive one by one, and advice could be known and its quota not.
  if (pod && !context_.controller.mirrors().Cover(key.ns)) return runtime::kSoon;
  if (pod && context_.view.room().IsReserved(*pod)) return runtime::kSoon;
  context_.view.room().Release(key);
  if (!pod) {
    context_.usage.Forget(key);
    return runtime::kNever;
  }
  // Such a pod is left to zeropod's own manager, which would undo a resize.
  if (!context_.service.options().apis.contains("zeropod") && sizing::ReportsActivity(*pod))
    return runtime::kNever;

  const absl::Time now = absl::Now();
  sizing::Surroundings around = Around(*pod, stale, now, stop);
  records_.Notice(*pod, around, now);
  if (around.policy) reporter_.Admission(*pod, now, stop);
  absl::StatusOr<runtime::Requeue> result = Act(*pod, around, stop);
  // The pod's node or runtime may be unable to resize it, and the mode may allow a new pod instead.
  if (absl::IsFailedPrecondition(result.status()) && around.policy) {
    around.cluster_resizes = false;
    if (PlanPod(*pod, around, now).Evicts()) result = Act(*pod, std::move(around), stop);
  }
  return result;
}

sizing::Surroundings Scaler::Around(const v1::Pod& pod, bool stale, absl::Time now,
                                    const std::stop_token& stop) {
  sizing::Surroundings around = context_.view.Around(pod, sizing::Stage::kRunning);
  around.pace = context_.settings.pace;
  around.stale = stale;
  if (pod.resize_deferred_unix_seconds() != 0 &&
      (sizing::ReportsActivity(pod) || !around.Record().rescues().empty()))
    around.left_on_node = ReadLeftOnNode(context_, pod, stop);
  around.memory_in_use_bytes = context_.usage.MemoryOf(pod, now);
  // Before the room is read, so that no change after that is missed.
  around.room = [this, key = KeyOf(pod.meta()),
                 room = std::move(around.room)](const sizing::Growth& growth) {
    queue_.WatchRoomFor(key);
    return room(growth);
  };
  return around;
}

absl::StatusOr<runtime::Requeue> Scaler::Act(const v1::Pod& pod, sizing::Surroundings around,
                                             const std::stop_token& stop) {
  sizing::Plan plan = PlanAndReserve(pod, around);
  plans_.Add({{"reason", std::string(NameOf(plan.reason))}}).Increment();
  if (plan.Took(Reason::kResourceQuota)) queue_.WatchRoomFor(KeyOf(pod.meta()));
  runtime::Requeue again =
      NextLook(pod, plan, around, context_.service.options().Scaled(kResync), absl::Now());
  if (plan.Disrupts()) {
    const absl::StatusOr<TurnKeeper::Answer> turn = turns_.Ask(pod, plan, around, stop);
    if (!turn.ok() || !turn->go) {
      context_.view.room().Release(KeyOf(pod.meta()));
      SNUG_RETURN_IF_ERROR(turn.status());
      again = std::min(again, turn->again);
      if (turn->granted || plan.Evicts()) return again;
      // What needs no restart goes ahead.
      around.may_restart = false;
      plan = PlanAndReserve(pod, around);
      if (!plan.resizes) return again;
    }
  }
  SNUG_RETURN_IF_ERROR(Apply(pod, plan, around, stop));
  return again;
}

sizing::Plan Scaler::PlanAndReserve(const v1::Pod& pod, const sizing::Surroundings& around) {
  const std::scoped_lock lock(planning_);
  sizing::Plan plan = PlanPod(pod, around, absl::Now());
  if (plan.pod && sizing::Grows(pod, *plan.pod) && !context_.controller.writer().dry_run())
    context_.view.room().Reserve(*plan.pod);
  return plan;
}

// Whatever must be remembered is written before the change. The write comes back as an event, and
// the pass for that goes on, so stopping in between loses nothing.
absl::Status Scaler::Apply(const v1::Pod& pod, const sizing::Plan& plan,
                           const sizing::Surroundings& around, const std::stop_token& stop) {
  kube::Writer& writer = context_.controller.writer();
  if (IsObstacle(plan.reason)) reporter_.Obstacle(pod, {plan.reason, "", plan.Explain()}, stop);
  if (!plan.trial.empty() && !writer.dry_run()) {
    context_.view.room().Release(KeyOf(pod.meta()));
    v1::SizingRecord next = around.Record();
    *next.mutable_trial() = StartTrial(pod, plan, absl::Now());
    return records_.Store(around, std::move(next), "a trial on " + pod.meta().name(), stop);
  }
  if (plan.Evicts()) return Evict(pod, plan, stop);
  if (!plan.pod) return absl::OkStatus();

  absl::Status status;
  const std::optional<std::string> notes = apis::NotesPatch(pod, *plan.pod);
  if (notes)
    status =
        writer.Apply(apis::kPod, pod.meta(), {.body = *notes, .why = "sizes to remember"}, stop);
  if (plan.resizes && (!notes || writer.dry_run())) status = Resize(pod, plan, stop);
  const bool unanswered =
      !notes && (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status));
  if (unanswered) {
    context_.view.room().ReleaseUnanswered(KeyOf(pod.meta()));
  } else if (!status.ok()) {
    context_.view.room().Release(KeyOf(pod.meta()));
  }
  return status;
}

absl::Status Scaler::Resize(const v1::Pod& pod, const sizing::Plan& plan,
                            const std::stop_token& stop) {
  const absl::Status status =
      context_.controller.writer().Apply(apis::kPod, pod.meta(),
                                         {.subresource = "resize",
                                          .content_type = kube::kStrategicMergePatch,
                                          .body = apis::ResizePatch(pod, plan.pod.value()),
                                          .why = plan.Explain()},
                                         stop);
  if (status.ok()) reporter_.Change(pod, plan, stop);
  if (absl::IsPermissionDenied(status) || absl::IsFailedPrecondition(status))
    reporter_.Obstacle(
        pod,
        {Reason::kResizeRefused, "", absl::StrCat(status.message(), "; wanted: ", plan.Explain())},
        stop);
  return status;
}

absl::Status Scaler::Evict(const v1::Pod& pod, const sizing::Plan& plan,
                           const std::stop_token& stop) {
  const absl::Status status =
      context_.controller.writer().Create(apis::kPod, KeyOf(pod.meta()),
                                          {.subresource = "eviction",
                                           .body = apis::EvictionOf(pod, /*only_ask=*/false),
                                           .why = plan.Explain()},
                                          stop);
  if (status.ok()) reporter_.Change(pod, plan, stop);
  if (absl::IsResourceExhausted(status))
    reporter_.Obstacle(pod, {Reason::kCannotEvict, "", std::string(status.message())}, stop);
  return status;
}

}  // namespace snug::scaler
