#include <map>

#include "libs/apis/custom_controller.h"
#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_annotations.h"
#include "libs/apis/pod_limits.h"
#include "libs/apis/pod_needs.h"
#include "libs/apis/pod_status.h"
#include "libs/apis/runtime_hint.h"
#include "libs/apis/wire_selector.h"
#include "libs/base/status.h"
#include "libs/resources/resource_list.h"
#include "snug/kubernetes/v1/wire.pb.h"

namespace snug::apis {
namespace {

namespace wire = kubernetes::v1;

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

std::optional<absl::string_view> ValueOf(const Repeated<wire::Pair>& pairs, absl::string_view key) {
  for (const wire::Pair& pair : pairs) {
    if (pair.key() == key) return pair.value();
  }
  return std::nullopt;
}

absl::Status Read(const Repeated<wire::NamedQuantity>& list, QuantityMap& quantities) {
  for (const wire::NamedQuantity& entry : list) {
    const absl::StatusOr<Quantity> quantity =
        Quantity::Parse(entry.quantity().text(), IfHuge::kSaturate);
    if (!quantity.ok()) return Annotate(quantity.status(), entry.name());
    quantities[entry.name()] = ToProto(*quantity);
  }
  return absl::OkStatus();
}

absl::Status Read(const wire::ResourceRequirements& resources, v1::Requirements& requirements) {
  SNUG_RETURN_IF_ERROR(Read(resources.requests(), *requirements.mutable_requests()));
  return Read(resources.limits(), *requirements.mutable_limits());
}

void Read(const wire::ObjectMeta& metadata, v1::ObjectMeta& meta) {
  meta.set_namespace_(metadata.namespace_());
  meta.set_name(metadata.name());
  meta.set_uid(metadata.uid());
  meta.set_resource_version(metadata.resource_version());
  meta.set_generation(metadata.generation());
  meta.set_created_unix_seconds(metadata.creation_timestamp().seconds());
  meta.set_deleting(metadata.deletion_timestamp().seconds() != 0);
  for (const wire::Pair& label : metadata.labels()) {
    (*meta.mutable_labels())[label.key()] = label.value();
    ReadPause(label.key(), label.value(), /*is_label=*/true, meta);
  }
  for (const wire::Pair& annotation : metadata.annotations())
    ReadPause(annotation.key(), annotation.value(), /*is_label=*/false, meta);
  for (const wire::OwnerReference& owner : metadata.owner_references()) {
    if (!owner.controller()) continue;
    meta.mutable_controller()->set_group(std::string(GroupOf(owner.api_version())));
    meta.mutable_controller()->set_kind(owner.kind());
    meta.mutable_controller()->set_name(owner.name());
    NoteCustomController(owner.api_version(), owner.uid(), meta);
  }
}

void Read(const wire::PodSpec& spec, v1::Placement& placement) {
  for (const wire::Pair& label : spec.node_selector())
    *placement.add_selector() = Requirement(label.key(), "In", {label.value()});
  for (const wire::NodeSelector::Term& entry : spec.affinity().node_affinity().required().terms()) {
    v1::NodeTerm& term = *placement.add_terms();
    RequireExpressions(entry.match_expressions(), *term.mutable_labels());
    RequireExpressions(entry.match_fields(), *term.mutable_fields());
  }
  for (const wire::Toleration& each : spec.tolerations())
    Tolerate(each.key(), each.operator_(), each.value(), each.effect(), placement);
}

absl::Status Read(const wire::ContainerStatus& status, v1::Container& container) {
  container.set_restart_count(status.restart_count());
  const wire::ContainerState::Terminated& ended =
      (status.state().has_terminated() ? status.state() : status.last_state()).terminated();
  if (ended.reason() == "OOMKilled") {
    container.mutable_oom_kill()->set_started_unix_seconds(ended.started_at().seconds());
    container.mutable_oom_kill()->set_killed_unix_seconds(ended.finished_at().seconds());
  }
  container.set_running_unix_seconds(status.state().running().started_at().seconds());
  if (status.state().waiting().reason() == kCrashLoop)
    container.set_crashed_unix_seconds(ended.finished_at().seconds());
  if (status.has_resources()) {
    SNUG_RETURN_IF_ERROR(Read(status.resources(), *container.mutable_in_force()));
  }
  return Read(status.allocated_resources(), *container.mutable_allocated());
}

void ReadRuntime(const wire::Container& spec, v1::Container& container) {
  Launch launch{.image = spec.image(),
                .command = {spec.command().begin(), spec.command().end()},
                .args = {spec.args().begin(), spec.args().end()}};
  for (const wire::Variable& entry : spec.env()) {
    Launch::Variable variable{.name = entry.name(), .value = entry.value()};
    if (entry.has_value_from()) {
      const wire::Variable::Source::ResourceField& field = entry.value_from().resource_field_ref();
      variable.source = SourceOf({.container = field.container_name(),
                                  .resource = field.resource(),
                                  .divisor = field.divisor().text()},
                                 container.name());
    }
    launch.env.push_back(variable);
  }
  if (const v1::RuntimeHint hint = RuntimeOf(launch); hint.kind() != v1::RUNTIME_UNSPECIFIED)
    *container.mutable_runtime() = hint;
}

absl::Status ReadContainers(const Repeated<wire::Container>& specs,
                            const Repeated<wire::ContainerStatus>& statuses, bool init,
                            v1::Pod& pod) {
  std::map<absl::string_view, const wire::ContainerStatus*> status_of;
  for (const wire::ContainerStatus& status : statuses) status_of.emplace(status.name(), &status);
  for (const wire::Container& spec : specs) {
    if (spec.name().empty()) return Invalid("container \"\": it has no name");
    v1::Container& container = *pod.add_containers();
    container.set_name(spec.name());
    if (init) container.set_role(RoleOfInitContainer(spec.restart_policy()));
    ReadRuntime(spec, container);
    for (const wire::Container::ResizePolicy& policy : spec.resize_policy()) {
      if (policy.restart_policy() != "RestartContainer") continue;
      container.add_restarts_on_resize(policy.resource_name());
    }
    absl::Status result = Read(spec.resources(), *container.mutable_resources());
    if (const auto status = status_of.find(spec.name()); status != status_of.end())
      result.Update(Read(*status->second, container));
    if (!result.ok()) return Annotate(result, absl::StrCat("container \"", spec.name(), "\""));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Pod> PodFromProtobuf(absl::string_view bytes) {
  constexpr size_t kUsualPodBytes = size_t{16} * 1024;
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = kUsualPodBytes;
  google::protobuf::Arena arena(options);
  wire::Pod& object = *google::protobuf::Arena::CreateMessage<wire::Pod>(&arena);
  if (!object.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return Invalid("not a pod in Kubernetes' protobuf encoding");
  }
  const wire::PodSpec& spec = object.spec();
  const wire::PodStatus& status = object.status();

  v1::Pod pod;
  Read(object.metadata(), *pod.mutable_meta());
  SNUG_RETURN_IF_ERROR(
      ReadContainers(spec.init_containers(), status.init_container_statuses(), /*init=*/true, pod));
  SNUG_RETURN_IF_ERROR(
      ReadContainers(spec.containers(), status.container_statuses(), /*init=*/false, pod));
  SNUG_RETURN_IF_ERROR(Read(spec.overhead(), *pod.mutable_overhead()));
  if (!spec.resources().requests().empty() || !spec.resources().limits().empty()) {
    SNUG_RETURN_IF_ERROR(Read(spec.resources(), *pod.mutable_pod_resources()));
    SNUG_RETURN_IF_ERROR(Read(status.allocated_resources(), *pod.mutable_pod_allocated()));
    if (status.has_resources()) {
      SNUG_RETURN_IF_ERROR(Read(status.resources(), *pod.mutable_pod_in_force()));
    }
  }
  pod.set_node_name(spec.node_name());
  pod.set_fixed_size(spec.os().name() == "windows");
  Read(spec, *pod.mutable_placement());
  ReadNeeds(object, pod);
  pod.set_own_scheduler(IsOwnScheduler(spec.scheduler_name()));
  pod.set_priority_class(spec.priority_class_name());
  pod.set_has_deadline(spec.has_active_deadline_seconds());
  pod.set_runs_to_completion(spec.restart_policy() == "Never" ||
                             spec.restart_policy() == "OnFailure");

  pod.set_phase(ReadPhase(status.phase()));
  if (status.phase() == kSucceeded) {
    for (const wire::ContainerStatus& each : status.container_statuses())
      NoteSuccess(each.state().terminated().finished_at().seconds(), pod);
  }
  pod.set_started_unix_seconds(status.start_time().seconds());
  for (const wire::PodStatus::Condition& condition : status.conditions()) {
    ReadPodCondition(condition.type(), condition.status(), condition.reason(),
                     condition.last_transition_time().seconds(), pod);
  }

  ReadEviction(status.reason(), status.message(), pod);

  ReadAnnotations(
      [&](absl::string_view key) { return ValueOf(object.metadata().annotations(), key); }, pod);
  KeepWithinLimits(pod);
  return pod;
}

}  // namespace snug::apis
