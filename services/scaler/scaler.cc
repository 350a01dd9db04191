#include "services/scaler/scaler.h"

#include <absl/time/clock.h>

#include "libs/apis/pod_patch.h"
#include "libs/bus/usage.h"
#include "libs/sizing/planner.h"
#include "libs/sizing/sleep.h"

namespace snug::scaler {
namespace {

using sizing::Reason;

// A pod also becomes due by getting older, which no event announces.
constexpr absl::Duration kResync = absl::Minutes(1);
// As long as the API server keeps an Event by default.
constexpr absl::Duration kRemindAfter = absl::Hours(1);

std::string Label(Reason reason) { return std::string(NameOf(reason)); }

}  // namespace

Scaler::Scaler(runtime::Service& service, const sizing::Pace& pace)
    : service_(service),
      pace_(pace),
      controller_(service),
      view_(controller_.mirrors(),
            [this](const ObjectKey& key) { controller_.queue().Add({.ns = key.ns}); }),
      pods_(controller_.mirrors().Add<v1::Pod>(apis::kPod.Id(),
                                               std::bind_front(&Scaler::OnPod, this))),
      plans_(service.registry().Counter("snug_plans_total",
                                        "Plans made for running pods, by reason.")),
      resizes_(service.registry().Counter("snug_resizes_total",
                                          "Resizes that the API server accepted, by reason.")) {}

absl::Status Scaler::Serve() {
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription usage,
      bus::SubscribeToUsage(service_.bus(), service_.registry(), service_.options().instance,
                            std::bind_front(&Scaler::OnUsage, this)));
  return controller_.Serve(std::bind_front(&Scaler::Reconcile, this));
}

void Scaler::OnPod(const ObjectKey& key) {
  // A container that runs at the floor goes before every pod that is merely off target.
  const auto pod = pods_.Find(key);
  controller_.queue().Add(
      key, pod && sizing::IsWaking(*pod) ? -absl::InfiniteDuration() : absl::ZeroDuration());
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
      controller_.queue().Add({.ns = key.ns, .name = pod->meta().name()});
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

  const absl::Time now = absl::Now();
  sizing::Surroundings around = view_.Around(pod->meta(), sizing::Stage::kRunning);
  around.pace = pace_;
  around.stale = stale;
  std::unique_lock lock(mutex_);
  around.memory_in_use_bytes = memory_.Of(*pod, now);
  lock.unlock();

  const sizing::Plan plan = PlanPod(*pod, around, now);
  plans_.Add({{"reason", Label(plan.reason)}}).Increment();
  SNUG_RETURN_IF_ERROR(Apply(*pod, plan, stop));
  if (plan.Took(Reason::kStaleView)) return runtime::kSoon;
  return around.policy || IsObstacle(plan.reason) ? service_.options().Scaled(kResync)
                                                  : runtime::kNever;
}

absl::Status Scaler::Apply(const v1::Pod& pod, const sizing::Plan& plan,
                           const std::stop_token& stop) {
  if (IsObstacle(plan.reason)) ReportObstacle(pod, plan.reason, plan.Explain(), stop);
  if (!plan.pod) return absl::OkStatus();

  // A size is remembered before it is overwritten. The write comes back as an event, and the pass
  // for that resizes the pod, so stopping between the two loses nothing.
  if (std::optional<std::string> notes = apis::NotesPatch(pod, *plan.pod)) {
    kube::Writer& writer = controller_.writer();
    SNUG_RETURN_IF_ERROR(writer.Apply(
        apis::kPod, pod.meta(), {.body = *std::move(notes), .why = "sizes to remember"}, stop));
    if (!writer.dry_run()) return absl::OkStatus();
  }
  return plan.resizes ? Resize(pod, *plan.pod, plan, stop) : absl::OkStatus();
}

absl::Status Scaler::Resize(const v1::Pod& pod, const v1::Pod& planned, const sizing::Plan& plan,
                            const std::stop_token& stop) {
  kube::Writer& writer = controller_.writer();
  SNUG_ASSIGN_OR_RETURN(const bool can_resize,
                        writer.discovery().HasSubresource(apis::kPod, "resize", stop));
  if (!can_resize) {
    ReportObstacle(pod, Reason::kCannotResize, "this cluster does not resize pods in place", stop);
    return absl::OkStatus();
  }
  const absl::Status status = writer.Apply(apis::kPod, pod.meta(),
                                           {.subresource = "resize",
                                            .content_type = kube::kStrategicMergePatch,
                                            .body = apis::ResizePatch(pod, planned),
                                            .why = plan.Explain()},
                                           stop);
  if (absl::IsPermissionDenied(status) || absl::IsFailedPrecondition(status)) {
    ReportObstacle(pod, Reason::kResizeRefused, std::string(status.message()), stop);
  }
  if (!status.ok() || writer.dry_run()) return status;
  resizes_.Add({{"reason", Label(plan.reason)}}).Increment();
  writer.Record(apis::kPod, pod.meta(), {.reason = Label(plan.reason), .message = plan.Explain()},
                stop);
  return absl::OkStatus();
}

void Scaler::ReportObstacle(const v1::Pod& pod, Reason reason, std::string message,
                            const std::stop_token& stop) {
  controller_.writer().Record(apis::kPod, pod.meta(),
                              {.warning = true,
                               .reason = Label(reason),
                               .message = std::move(message),
                               .quiet_for = kRemindAfter},
                              stop);
}

}  // namespace snug::scaler
