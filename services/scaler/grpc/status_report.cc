#include "services/scaler/grpc/status_report.h"

#include "libs/apis/pod_patch.h"
#include "libs/base/status.h"
#include "libs/resources/containers.h"

namespace snug::scaler {
namespace {

std::optional<kube::Event> EventOf(const v1::ReportStatusRequest& report) {
  const std::string& name = report.name();
  const absl::Duration took = absl::Seconds(report.event_duration().seconds()) +
                              absl::Nanoseconds(report.event_duration().nanos());
  const std::string in = report.has_event_duration() ? " in " + absl::FormatDuration(took) : "";
  const auto event = [&](const char* reason, std::string message) {
    return kube::Event{.reason = reason,
                       .message = std::move(message),
                       .field_path = "spec.containers{" + name + "}"};
  };
  switch (report.phase()) {
    case v1::CONTAINER_PHASE_RUNNING:
      if (took == absl::ZeroDuration()) return std::nullopt;  // A plain start.
      return event("Running", "Restored container " + name + in);
    case v1::CONTAINER_PHASE_SCALED_DOWN:
      return event("Scaled down", "Scaled down container " + name + in);
    case v1::CONTAINER_PHASE_CHECKPOINT_FAILED:
      return event("Checkpoint failed", "Checkpoint failed for container " + name);
    case v1::CONTAINER_PHASE_RESTORE_FAILED:
      return event("Restore failed", "Restore failed for container " + name);
    default:
      return std::nullopt;
  }
}

}  // namespace

absl::Status Validate(const v1::ReportStatusRequest& report) {
  if (report.phase() == v1::CONTAINER_PHASE_UNSPECIFIED ||
      !v1::ContainerPhase_IsValid(report.phase())) {
    return Invalid("phase is not set to a known value");
  }
  if (!apis::IsObjectName(report.pod_namespace())) return Invalid("pod_namespace is not a name");
  if (!apis::IsObjectName(report.pod_name())) return Invalid("pod_name is not a name");
  if (!apis::IsObjectName(report.name())) return Invalid("name is not a container's name");
  return report.pod_uid().empty() ? Invalid("pod_uid is not set") : absl::OkStatus();
}

absl::StatusOr<ReportOutcome> OutcomeOf(const v1::ReportStatusRequest& report, const v1::Pod& pod) {
  if (pod.meta().uid() != report.pod_uid())
    return absl::FailedPreconditionError("pod_uid: the pod of that name has another UID");
  const v1::Container* container = FindNamed(pod.containers(), report.name());
  if (container == nullptr || !IsRegular(*container))
    return absl::NotFoundError("name: spec.containers has no " + report.name());

  const bool asleep = report.phase() == v1::CONTAINER_PHASE_SCALED_DOWN;
  if (!asleep && report.phase() != v1::CONTAINER_PHASE_RUNNING)
    return ReportOutcome{.event = EventOf(report)};
  const v1::Activity activity = asleep ? v1::ACTIVITY_ASLEEP : v1::ACTIVITY_AWAKE;
  // A report that is sent again leaves no second Event.
  if (container->activity() == activity) return ReportOutcome();
  return ReportOutcome{.label_patch = apis::StatusLabelPatch(pod, report.name(), activity),
                       .event = EventOf(report)};
}

}  // namespace snug::scaler
