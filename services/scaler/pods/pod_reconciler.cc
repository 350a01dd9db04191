#include "services/scaler/pods/pod_reconciler.h"

#include "libs/apis/pod_patch.h"
#include "libs/base/status.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/starvation.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/rollout/record_update.h"
#include "services/scaler/pods/requeue.h"

namespace snug::scaler {
namespace {

using planner::Reason;

constexpr absl::Duration kResync = absl::Minutes(1);
// How long a peak of the load keeps the requests under an HPA up.
constexpr absl::Duration kLoadWindow = absl::Hours(1);

}  // namespace

PodReconciler::PodReconciler(const Context& context)
    : context_(context),
      loads_(std::bind_front(&PodReconciler::MeasureLoad, this),
             context.options.Scaled(kLoadWindow)),
      queue_(context, loads_, std::bind_front(&PodReconciler::Reconcile, this)),
      pods_(context.source.Add<v1::Pod>(apis::kPod.Id(),
                                        std::bind_front(&PodReconciler::OnPod, this))),
      reporter_(context),
      records_(context),
      permits_(context, records_, reporter_),
      gauges_(context.registry),
      plans_(context.registry.Counter("snug_plans_total",
                                      "Plans made for running pods, by reason.")) {}

void PodReconciler::OnPod(const ObjectKey& key) {
  const auto pod = pods_.Find(key);
  gauges_.Update(key, pod.get());
  queue_.OnPod(key, pod.get());
}

void PodReconciler::OnUsage(const v1::UsageBatch& batch) {
  const absl::Time now = context_.clock.Now();
  for (const v1::PodUsage& usage : batch.pods()) {
    const auto pod = pods_.Find({.ns = batch.namespace_(), .name = usage.name()});
    if (!pod) continue;
    const bool unknown = !context_.usage.KnowsMemoryOf(*pod, now);
    const rollout::PodSigns signs = context_.usage.Record(*pod, usage);
    // It may have gone, and been forgotten, in the meantime.
    if (!pods_.Find(KeyOf(pod->meta()))) context_.usage.Forget(KeyOf(pod->meta()));
    // Its memory limit may have been waiting for a sample.
    if (unknown) queue_.Add(*pod);
    if (rollout::NeedsRecord(*pod, signs)) records_.OnSigns(*pod);
  }
  if (!batch.pods().empty()) queue_.OnUsage(batch.namespace_());
}

std::optional<CpuLoad> PodReconciler::MeasureLoad(const std::string& ns,
                                                  const v1::ObjectRef& workload) const {
  return CpuLoadOf(context_.view.headroom().PodsOf(ns, workload),
                   [this, now = context_.clock.Now()](const v1::Pod& pod) {
                     return context_.usage.Of(pod, now);
                   });
}

absl::StatusOr<runtime::Requeue> PodReconciler::Reconcile(const ObjectKey& key,
                                                          const std::stop_token& stop) {
  // Asked first: what is read after a "yes" is at least as new.
  const bool stale = !context_.source.InSync();
  const std::shared_ptr<const v1::Pod> pod = pods_.Find(key);
  // After a take-over the kinds arrive one by one, and advice could be known and its quota not.
  if (pod && !context_.source.Covers(key.ns)) return runtime::kSoon;
  if (pod && context_.view.headroom().IsReserved(*pod)) return runtime::kSoon;
  context_.view.headroom().Release(key);
  if (!pod) {
    context_.usage.Forget(key);
    gauges_.SetStarved(key, std::nullopt);
    return runtime::kNever;
  }
  // Such a pod is left to zeropod's own manager, which would undo a resize.
  if (!context_.options.apis.contains("zeropod") && planner::ReportsActivity(*pod))
    return runtime::kNever;

  const absl::Time now = context_.clock.Now();
  planner::PlanInputs inputs = InputsFor(*pod, stale, now);
  records_.Notice(*pod, inputs, now);
  if (inputs.policy) reporter_.Admission(*pod, now, stop);
  absl::StatusOr<runtime::Requeue> result = Act(*pod, inputs, stop);
  // The pod's node or runtime may be unable to resize it, and the mode may allow a new pod instead.
  // A policy that refuses the resize may well refuse a new pod too.
  if (absl::IsFailedPrecondition(result.status()) &&
      !apis::IsPolicyRefusal(result.status().message()) && inputs.policy) {
    inputs.resize_rejected = true;
    if (PlanPod(*pod, inputs, now).evicts) result = Act(*pod, std::move(inputs), stop);
  }
  return result;
}

planner::PlanInputs PodReconciler::InputsFor(const v1::Pod& pod, bool stale, absl::Time now) {
  return context_.view.InputsForRunningPod(
      pod,
      {.memory_in_use_bytes = context_.usage.MemoryOf(pod, now),
       .cpu_load =
           [this, now](const v1::SizingPolicy& policy) {
             return loads_.PeakOf(policy.meta().namespace_(), policy.target(), now);
           },
       .stale = stale,
       .on_reading_headroom = [this, key = KeyOf(pod.meta())] { queue_.WatchHeadroomFor(key); }});
}

absl::StatusOr<runtime::Requeue> PodReconciler::Act(const v1::Pod& pod, planner::PlanInputs inputs,
                                                    const std::stop_token& stop) {
  planner::Decision decision = PlanAndReserve(pod, inputs);
  plans_.Add({{"reason", std::string(NameOf(decision.reason))}}).Increment();
  if (decision.awaits.Has(planner::Awaited::kQuota)) queue_.WatchHeadroomFor(KeyOf(pod.meta()));
  const bool starved = decision.awaits.Has(planner::Awaited::kRoom);
  const std::optional<planner::Remark> lack = WhyStarved(pod, decision, inputs);
  gauges_.SetStarved(KeyOf(pod.meta()), lack ? std::optional(lack->reason) : std::nullopt);
  if (starved) queue_.WatchNodeFor(pod);
  runtime::Requeue again =
      NextRequeue(pod, decision, inputs, context_.options.Scaled(kResync), context_.clock.Now());
  if (decision.Disrupts()) {
    const absl::StatusOr<RestartPermits::Answer> permit = permits_.Ask(pod, decision, inputs, stop);
    if (!permit.ok() || !permit->go) {
      context_.view.headroom().Cancel(pod);
      SNUG_RETURN_IF_ERROR(permit.status());
      again = std::min(again, permit->again);
      if (permit->granted || decision.evicts) return again;
      // What needs no restart goes ahead.
      inputs.may_restart = false;
      decision = PlanAndReserve(pod, inputs);
      if (!decision.resizes) return again;
    }
  }
  SNUG_RETURN_IF_ERROR(Apply(pod, decision, inputs, stop));
  if (!decision.pod && !decision.evicts)
    SNUG_RETURN_IF_ERROR(records_.NoteStarvation(pod, starved, inputs, stop));
  return again;
}

planner::Decision PodReconciler::PlanAndReserve(const v1::Pod& pod,
                                                const planner::PlanInputs& inputs) {
  const std::shared_ptr<Mutex> planning = planning_.Of(pod.meta().namespace_());
  const MutexLock lock(*planning);
  cluster_state::HeadroomView& headroom = context_.view.headroom();
  std::optional<v1::Pod> too_large;
  while (true) {
    planner::Decision decision = PlanPod(pod, inputs, context_.clock.Now());
    if (!decision.pod || !planner::Grows(pod, *decision.pod) || context_.writer.dry_run() ||
        headroom.ReserveIfFree(*decision.pod))
      return decision;
    // Another namespace's pod may have taken the room meanwhile. If not, the plan stays the same.
    if (too_large && !Resizes(*too_large, *decision.pod)) {
      headroom.Reserve(*decision.pod);
      return decision;
    }
    too_large = std::move(decision.pod);
  }
}

// Whatever must be remembered is written before the change. The write comes back as an event, and
// the pass for that goes on, so stopping in between loses nothing.
absl::Status PodReconciler::Apply(const v1::Pod& pod, const planner::Decision& decision,
                                  const planner::PlanInputs& inputs, const std::stop_token& stop) {
  kube::Writer& writer = context_.writer;
  if (decision.blocked) reporter_.Obstacle(pod, {decision.reason, "", decision.Explain()}, stop);
  if (!decision.canary.empty() && !writer.dry_run()) {
    context_.view.headroom().Cancel(pod);
    v1::SizingRecord next = inputs.Record();
    *next.mutable_canary() = StartCanary(pod, decision, context_.clock.Now());
    return records_.Store(inputs, std::move(next), "a trial on " + pod.meta().name(), stop);
  }
  if (decision.evicts) return Evict(pod, decision, stop);
  if (!decision.pod) return absl::OkStatus();

  absl::Status status;
  const std::optional<std::string> annotations = apis::AnnotationsPatch(pod, *decision.pod);
  if (decision.resizes && !annotations) {
    const absl::StatusOr<bool> waits = records_.NoteResize(pod, *decision.pod, inputs, stop);
    // A quota or a policy may refuse the record, which must not hold back a rescue or a revert.
    const bool refused =
        absl::IsPermissionDenied(waits.status()) || absl::IsFailedPrecondition(waits.status());
    if (refused && !decision.urgent) ReportRefusal(pod, decision, waits.status(), stop);
    if (waits.value_or(!refused || !decision.urgent)) {
      context_.view.headroom().Cancel(pod);
      return waits.status();
    }
  }
  if (annotations)
    status = writer.Apply(apis::kPod, pod.meta(),
                          {.body = *annotations, .why = "sizes to remember"}, stop);
  if (apis::IsPolicyRefusal(status.message())) ReportRefusal(pod, decision, status, stop);
  if (decision.resizes && (!annotations || writer.dry_run())) status = Resize(pod, decision, stop);
  if (inputs.cpu_load && decision.urgent && decision.reason == Reason::kAdvised && status.ok())
    loads_.NoteRise(pod.meta().namespace_(), inputs.policy->target(), context_.clock.Now());
  const bool unanswered =
      !annotations && (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status));
  if (unanswered) {
    context_.view.headroom().ReleaseUnanswered(KeyOf(pod.meta()));
  } else if (!status.ok()) {
    context_.view.headroom().Cancel(pod);
  }
  return status;
}

absl::Status PodReconciler::Resize(const v1::Pod& pod, const planner::Decision& decision,
                                   const std::stop_token& stop) {
  const absl::Status status =
      context_.writer.Apply(apis::kPod, pod.meta(),
                            {.subresource = "resize",
                             .content_type = kube::kStrategicMergePatch,
                             .body = apis::ResizePatch(pod, decision.pod.value()),
                             .why = decision.Explain()},
                            stop);
  if (status.ok()) reporter_.Change(pod, decision, stop);
  if (absl::IsPermissionDenied(status) || absl::IsFailedPrecondition(status))
    ReportRefusal(pod, decision, status, stop);
  return status;
}

void PodReconciler::ReportRefusal(const v1::Pod& pod, const planner::Decision& decision,
                                  const absl::Status& refusal, const std::stop_token& stop) const {
  reporter_.Obstacle(pod,
                     {Reason::kResizeRefused, "",
                      absl::StrCat(refusal.message(), "; wanted: ", decision.Explain())},
                     stop);
}

absl::Status PodReconciler::Evict(const v1::Pod& pod, const planner::Decision& decision,
                                  const std::stop_token& stop) {
  const absl::Status status =
      context_.writer.Create(apis::kPod, KeyOf(pod.meta()),
                             {.subresource = "eviction",
                              .body = apis::EvictionOf(pod, /*only_ask=*/false),
                              .why = decision.Explain()},
                             stop);
  if (status.ok()) reporter_.Change(pod, decision, stop);
  if (absl::IsResourceExhausted(status))
    reporter_.Obstacle(pod, {Reason::kCannotEvict, "", std::string(status.message())}, stop);
  return status;
}

}  // namespace snug::scaler
