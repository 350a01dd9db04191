#include <map>

#include "libs/apis/fields.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_annotations.h"
#include "libs/apis/pod_limits.h"
#include "libs/apis/pod_needs.h"
#include "libs/apis/pod_status.h"
#include "libs/apis/runtime_hint.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

// A pod with a huge quantity must still count.
absl::Status ReadList(Json parent, absl::string_view field, QuantityMap& quantities) {
  return ReadQuantities(parent, field, quantities, IfHuge::kSaturate);
}

absl::Status ReadSizes(Json resources, v1::Requirements& sizes) {
  return ReadRequirements(resources, sizes, IfHuge::kSaturate);
}

absl::Status ReadStatus(Json status, v1::Container& container) {
  container.set_restart_count(static_cast<int32_t>(status["restartCount"].Int()));
  const Json ended = status["state"]["terminated"] ? status["state"]["terminated"]
                                                   : status["lastState"]["terminated"];
  if (ended["reason"].Text() == "OOMKilled") {
    container.mutable_oom_kill()->set_started_unix_seconds(ReadUnixSeconds(ended["startedAt"]));
    container.mutable_oom_kill()->set_killed_unix_seconds(ReadUnixSeconds(ended["finishedAt"]));
  }
  container.set_running_unix_seconds(ReadUnixSeconds(status["state"]["running"]["startedAt"]));
  if (status["state"]["waiting"]["reason"].Text() == kCrashLoop)
    container.set_crashed_unix_seconds(ReadUnixSeconds(ended["finishedAt"]));
  if (status["resources"]) {
    SNUG_RETURN_IF_ERROR(ReadSizes(status["resources"], *container.mutable_in_force()));
  }
  return ReadList(status, "allocatedResources", *container.mutable_allocated());
}

void ReadRuntime(Json spec, v1::Container& container) {
  Launch launch{.image = spec["image"].Text()};
  for (const Json word : spec["command"].Items()) launch.command.push_back(word.Text());
  for (const Json word : spec["args"].Items()) launch.args.push_back(word.Text());
  for (const Json entry : spec["env"].Items()) {
    Launch::Variable variable{.name = entry["name"].Text(), .value = entry["value"].Text()};
    if (const Json from = entry["valueFrom"]) {
      const Json field = from["resourceFieldRef"];
      variable.source = SourceOf({.container = field["containerName"].Text(),
                                  .resource = field["resource"].Text(),
                                  .divisor = field["divisor"].Text()},
                                 container.name());
    }
    launch.env.push_back(variable);
  }
  if (const v1::RuntimeHint hint = RuntimeOf(launch); hint.kind() != v1::RUNTIME_UNSPECIFIED)
    *container.mutable_runtime() = hint;
}

absl::Status ReadContainer(Json spec, Json status, bool init, v1::Container& container) {
  container.set_name(spec["name"].String());
  if (container.name().empty()) return Invalid("it has no name");
  if (init) container.set_role(RoleOfInitContainer(spec["restartPolicy"].Text()));
  ReadRuntime(spec, container);
  for (const Json policy : spec["resizePolicy"].Items()) {
    if (policy["restartPolicy"].Text() != "RestartContainer") continue;
    container.add_restarts_on_resize(policy["resourceName"].String());
  }
  if (status) {
    SNUG_RETURN_IF_ERROR(ReadStatus(status, container));
  }
  return ReadSizes(spec["resources"], *container.mutable_resources());
}

absl::Status ReadContainers(Json specs, Json statuses, bool init, v1::Pod& pod) {
  std::map<absl::string_view, Json> status_of;
  for (const Json status : statuses.Items()) status_of.emplace(status["name"].Text(), status);
  for (const Json spec : specs.Items()) {
    const absl::Status status =
        ReadContainer(spec, status_of[spec["name"].Text()], init, *pod.add_containers());
    if (!status.ok()) return Annotate(status, absl::StrCat("container ", spec["name"].Dump()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Pod> PodFromJson(Json object) {
  const Json spec = object["spec"];
  const Json status = object["status"];
  if (!spec["containers"].IsArray()) return Invalid("spec.containers: not a list");

  v1::Pod pod;
  *pod.mutable_meta() = ReadMeta(object);
  ReadLabels(object, *pod.mutable_meta());
  SNUG_RETURN_IF_ERROR(
      ReadContainers(spec["initContainers"], status["initContainerStatuses"], /*init=*/true, pod));
  SNUG_RETURN_IF_ERROR(
      ReadContainers(spec["containers"], status["containerStatuses"], /*init=*/false, pod));
  SNUG_RETURN_IF_ERROR(ReadList(spec, "overhead", *pod.mutable_overhead()));
  if (!spec["resources"]["requests"].Members().empty() ||
      !spec["resources"]["limits"].Members().empty()) {
    SNUG_RETURN_IF_ERROR(ReadSizes(spec["resources"], *pod.mutable_pod_resources()));
    SNUG_RETURN_IF_ERROR(ReadList(status, "allocatedResources", *pod.mutable_pod_allocated()));
    if (status["resources"]) {
      SNUG_RETURN_IF_ERROR(ReadSizes(status["resources"], *pod.mutable_pod_in_force()));
    }
  }
  pod.set_node_name(spec["nodeName"].String());
  pod.set_fixed_size(spec["os"]["name"].Text() == "windows");
  *pod.mutable_placement() = PlacementFromJson(spec);
  ReadNeeds(object, pod);
  pod.set_own_scheduler(IsOwnScheduler(spec["schedulerName"].Text()));
  pod.set_priority_class(spec["priorityClassName"].String());
  pod.set_has_deadline(static_cast<bool>(spec["activeDeadlineSeconds"]));
  pod.set_runs_to_completion(spec["restartPolicy"].Text() == "Never" ||
                             spec["restartPolicy"].Text() == "OnFailure");

  pod.set_phase(ReadPhase(status["phase"].Text()));
  if (status["phase"].Text() == kSucceeded) {
    for (const Json each : status["containerStatuses"].Items())
      NoteSuccess(ReadUnixSeconds(each["state"]["terminated"]["finishedAt"]), pod);
  }
  pod.set_started_unix_seconds(ReadUnixSeconds(status["startTime"]));
  for (const Json condition : status["conditions"].Items()) {
    ReadPodCondition(condition["type"].Text(), condition["status"].Text(),
                     condition["reason"].Text(), ReadUnixSeconds(condition["lastTransitionTime"]),
                     pod);
  }

  ReadEviction(status["reason"].Text(), status["message"].Text(), pod);

  std::map<absl::string_view, absl::string_view> annotations;
  for (const auto& [key, value] : object["metadata"]["annotations"].Members()) {
    if (value) annotations.emplace(key, value.Text());
  }
  ReadAnnotations(
      [&](absl::string_view key) {
        const auto found = annotations.find(key);
        return found == annotations.end() ? std::nullopt : std::optional(found->second);
      },
      pod);
  KeepWithinLimits(pod);
  return pod;
}

}  // namespace snug::apis
