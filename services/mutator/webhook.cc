#include "services/mutator/webhook.h"

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include "libs/apis/fields.h"
#include "libs/apis/katalyst.h"
#include "libs/apis/kinds.h"
#include "libs/apis/mistakes.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_patch.h"
#include "libs/apis/vpa_admission.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/factors/edits.h"
#include "libs/planner/plan_pod.h"
#include "libs/telemetry/log.h"

namespace snug::mutator {
namespace {

// An object that is already stored must stay possible to annotate and to delete.
bool ChangesSpec(const apis::AdmissionRequest& request) {
  return request.object["spec"].Dump() != request.old_object["spec"].Dump();
}

// Nothing for what a controller makes, as nobody would read the warning.
std::vector<std::string> MistakesIn(const apis::AdmissionRequest& request) {
  using apis::Marked;
  const Json metadata = request.object["metadata"];
  if (request.creates_pod) {
    return metadata["ownerReferences"] ? std::vector<std::string>()
                                       : FindMistakes(Marked::kPod, request.object);
  }
  if (request.kind == apis::kVerticalPodAutoscaler.name)
    return FindMistakes(Marked::kVpa, request.object);
  if (request.kind.empty() || request.kind == apis::kKatalystVpa.name) return {};
  const bool is_namespace = request.kind == apis::kNamespace.name;
  apis::EnrolmentAnnotations annotations;
  apis::ReadEnrolment(request.object, annotations);
  std::vector<std::string> mistakes = cluster_state::UnreadableValues(annotations);
  absl::c_move(FindMistakes(is_namespace ? Marked::kNamespace : Marked::kWorkload, request.object),
               std::back_inserter(mistakes));
  return mistakes;
}

}  // namespace

Webhook::Webhook(runtime::Service& service, bus::Mirrors& mirrors,
                 const cluster_state::ClusterView& view, bus::DecisionSender& decisions,
                 factors::Permissions permissions)
    : options_(service.options()),
      mirrors_(mirrors),
      decisions_(decisions),
      permissions_(std::move(permissions)),
      view_(view),
      malformed_(service.registry(), "admission"),
      admissions_(service.registry().Counter("snug_admissions_total",
                                             "New pods reviewed, by the plan's reason.")),
      duration_(service.registry().Timer("snug_admission_seconds", "Time to answer one review.")) {}

http::Reply Webhook::Answer(const http::Incoming& incoming) const {
  if (incoming.method != "POST") return {.status = 405, .body = "POST an AdmissionReview\n"};
  const Instant started = Instant::Now();
  const absl::StatusOr<apis::AdmissionRequest> request = apis::ReadAdmissionRequest(incoming.body);
  if (!request.ok()) {
    // The API server takes this for a failed call, which `failurePolicy: Ignore` lets pass.
    malformed_.Report("an AdmissionReview", request.status());
    return {.status = 400, .body = absl::StrCat(request.status().message(), "\n")};
  }
  http::Reply reply{.content_type = "application/json",
                    .body = apis::AdmissionResponse(request->uid, Admit(*request))};
  duration_.Observe(absl::ToDoubleSeconds(Instant::Now() - started));
  return reply;
}

apis::Verdict Webhook::Admit(const apis::AdmissionRequest& request) const {
  if (apis::IsProbe(request, options_.instance)) return apis::AnswerProbe(mirrors_.InSync());
  apis::Verdict verdict;
  if (request.kind == apis::kKatalystVpa.name &&
      request.api_version == apis::kKatalystVpa.api_version) {
    verdict = ValidateKatalystVpa(request);
  } else if (request.kind == apis::kVerticalPodAutoscaler.name &&
             request.api_version == apis::kVerticalPodAutoscaler.api_version) {
    verdict = ValidateVpa(request);
  } else if (!request.kind.empty() && request.kind != apis::kNamespace.name) {
    verdict = PlanWithinShare(request);
  }
  verdict.mistakes = MistakesIn(request);
  if (!options_.dry_run) return verdict;
  if (!verdict.patch.empty() || !verdict.denial.empty()) {
    log::Info("dry run: would answer", {{"kind", request.kind},
                                        {"namespace", request.ns},
                                        {"patch", verdict.patch},
                                        {"denial", verdict.denial}});
  }
  return {};
}

apis::Verdict Webhook::PlanWithinShare(const apis::AdmissionRequest& request) const {
  if (!shares_.MayPlan(request.ns, Instant::Now())) {
    if (request.creates_pod) admissions_.Add({{"reason", "OverShare"}}).Increment();
    return {.warning = "Not sized: the namespace has used up its share of Snug's time"};
  }
  const absl::Duration before = ThreadCpuTime();
  apis::Verdict verdict = request.creates_pod ? SizePod(request) : KeepScaledFields(request);
  shares_.Charge(request.ns, ThreadCpuTime() - before, Instant::Now());
  return verdict;
}

apis::Verdict Webhook::SizePod(const apis::AdmissionRequest& request) const {
  absl::StatusOr<v1::Pod> pod = apis::PodFromJson(request.object);
  if (!pod.ok()) {
    malformed_.Report("a new pod in " + request.ns, pod.status());
    return {};
  }
  pod->mutable_meta()->set_namespace_(request.ns);
  // Before the first sync, a policy could be known and the LimitRange that bounds it not.
  const planner::Decision decision = mirrors_.EverSynced().ok()
                                         ? PlanPod(*pod, view_.InputsForNewPod(*pod), absl::Now())
                                         : planner::Decision{.reason = planner::Reason::kStaleView};
  admissions_.Add({{"reason", std::string(NameOf(decision.reason))}}).Increment();
  apis::Verdict verdict;
  if (decision.pod) verdict.patch = apis::AdmissionPatch(request.object, *pod, *decision.pod);
  if (!decision.resizes && !decision.blocked) return verdict;

  const std::string why = decision.Explain();
  log::Info("planned a new pod", {{"namespace", request.ns},
                                  {"owner", pod->meta().controller().name()},
                                  {"reason", NameOf(decision.reason)},
                                  {"why", why}});
  decisions_.Send(apis::kPod.name, pod->meta(), NameOf(decision.reason), why);
  if (!decision.resizes) verdict.warning = "Not sized: " + why;
  return verdict;
}

apis::Verdict Webhook::ValidateVpa(const apis::AdmissionRequest& request) const {
  const bool served = options_.apis.contains("vpa") &&
                      options_.IsVisible(apis::kVerticalPodAutoscaler.Id(), request.ns);
  return served && ChangesSpec(request) ? apis::ValidateVpaObject(request.object) : apis::Verdict();
}

apis::Verdict Webhook::ValidateKatalystVpa(const apis::AdmissionRequest& request) const {
  if (!options_.apis.contains("katalyst") || !ChangesSpec(request)) return {};
  const v1::ObjectRef target = apis::ReadRef(request.object["spec"]["targetRef"]);
  const bool taken =
      absl::c_any_of(view_.policies().katalyst_vpas().List(request.ns), [&](const auto& other) {
        return other->meta().name() != request.object["metadata"]["name"].Text() &&
               workloads::Targets(*other, target);
      });
  return {.denial = std::string(apis::ValidateKatalystVpa(request.object, taken).message())};
}

apis::Verdict Webhook::KeepScaledFields(const apis::AdmissionRequest& request) const {
  // The scaler's own write is the next step. Whoever else takes its name is undone on its next
  // pass.
  if (request.field_manager == "snug-scaler") return {};
  if (apis::ReadMeta(request.object).paused() || !view_.WhatIsPaused(request.ns).empty()) return {};
  const std::vector<factors::Edit> edits = EditsToKeepScaled(
      view_.field_scalers().In(request.ns), permissions_, request.object, request.old_object);
  if (edits.empty()) return {};
  return {.patch = PatchOf(edits),
          .warning = "Kept as a SimpleAutoScaler has set it: " + edits.front().field.pointer};
}

}  // namespace snug::mutator
