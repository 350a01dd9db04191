#include "services/mutator/webhook.h"

#include <absl/time/clock.h>

#include "libs/apis/pod.h"
#include "libs/apis/pod_patch.h"
#include "libs/sizing/planner.h"
#include "libs/telemetry/log.h"

namespace snug::mutator {

Webhook::Webhook(bus::Mirrors& mirrors, Registry& registry, bool dry_run)
    : mirrors_(mirrors),
      view_(mirrors, [](const ObjectKey&) {}),
      dry_run_(dry_run),
      malformed_(registry, "admission"),
      admissions_(
          registry.Counter("snug_admissions_total", "New pods reviewed, by the plan's reason.")),
      duration_(registry.Timer("snug_admission_seconds", "Time to answer one review.")) {}

http::Reply Webhook::Answer(const http::Incoming& incoming) const {
  if (incoming.method != "POST") return {.status = 405, .body = "POST an AdmissionReview\n"};
  const Instant started = Instant::Now();
  const absl::StatusOr<apis::AdmissionRequest> request = apis::ReadAdmissionRequest(incoming.body);
  if (!request.ok()) {
    // The API server takes this for a failed call, which `failurePolicy: Ignore` lets pass.
    malformed_.Report("an AdmissionReview", request.status());
    return {.status = 400, .body = absl::StrCat(request.status().message(), "\n")};
  }
  http::Reply reply{
      .content_type = "application/json",
      .body = apis::AllowResponse(request->uid, request->creates_pod ? PatchFor(*request) : "")};
  duration_.Observe(absl::ToDoubleSeconds(Instant::Now() - started));
  return reply;
}

std::string Webhook::PatchFor(const apis::AdmissionRequest& request) const {
  absl::StatusOr<v1::Pod> pod = apis::PodFromJson(request.object);
  if (!pod.ok()) {
    malformed_.Report("a new pod in " + request.ns, pod.status());
    return "";
  }
  pod->mutable_meta()->set_namespace_(request.ns);
  // Before the first sync, a policy could be known and the LimitRange that bounds it not.
  const sizing::Plan plan =
      mirrors_.EverSynced().ok()
          ? PlanPod(*pod, view_.Around(pod->meta(), sizing::Stage::kAdmission), absl::Now())
          : sizing::Plan{.reason = sizing::Reason::kStaleView};
  admissions_.Add({{"reason", std::string(NameOf(plan.reason))}}).Increment();
  if (!plan.pod && !IsObstacle(plan.reason)) return "";

  const char* sized = dry_run_ ? "dry run: would size a new pod" : "sized a new pod";
  log::Info(plan.pod ? sized : "left a new pod as it is",
            {{"namespace", request.ns},
             {"owner", pod->meta().controller().name()},
             {"why", plan.Explain()}});
  return plan.pod && !dry_run_ ? apis::AdmissionPatch(request.object, *pod, *plan.pod) : "";
}

}  // namespace snug::mutator
