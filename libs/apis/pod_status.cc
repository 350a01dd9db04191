#include "libs/apis/pod_status.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/resource_list.h"

namespace snug::apis {

bool AsksForOtherResources(const v1::Pod& pod) {
  const auto is_other = [](const auto& entry) {
    return entry.first != "cpu" && entry.first != "memory" && entry.first != "ephemeral-storage" &&
           FromProto(entry.second).IsPositive();
  };
  // In a template, a limit stands for the request.
  const auto asks = [&](const v1::Requirements& resources) {
    return absl::c_any_of(resources.requests(), is_other) ||
           absl::c_any_of(resources.limits(), is_other);
  };
  return asks(pod.pod_resources()) ||
         absl::c_any_of(pod.containers(),
                        [&](const v1::Container& each) { return asks(each.resources()); });
}

v1::PodPhase ReadPhase(absl::string_view phase) {
  if (phase == "Pending") return v1::POD_PHASE_PENDING;
  if (phase == "Running") return v1::POD_PHASE_RUNNING;
  if (phase == kSucceeded || phase == "Failed") return v1::POD_PHASE_FINISHED;
  return v1::POD_PHASE_UNSPECIFIED;
}

void NoteSuccess(int64_t finished_unix_seconds, v1::Pod& pod) {
  pod.set_succeeded_unix_seconds(std::max(pod.succeeded_unix_seconds(), finished_unix_seconds));
}

void ReadPodCondition(absl::string_view type, absl::string_view status, absl::string_view reason,
                      int64_t since_unix_seconds, v1::Pod& pod) {
  if (type == "Ready") {
    pod.set_ready(status == "True");
    pod.set_ready_unix_seconds(since_unix_seconds);
  } else if (type == "PodResizePending") {
    pod.set_resize_infeasible(reason == "Infeasible");
    if (reason == "Deferred") pod.set_resize_deferred_unix_seconds(since_unix_seconds);
  } else if (type == "PodResizeInProgress") {
    pod.set_resizing_unix_seconds(since_unix_seconds);
    pod.set_resize_fails(reason == "Error");
  } else if (type == "DisruptionTarget" && reason == "TerminationByKubelet") {
    pod.set_evicted_unix_seconds(since_unix_seconds);
  }
}

// The kubelet writes "The node was low on resource: memory. ... Container app was using 900Mi,
// ...".
void ReadEviction(absl::string_view reason, absl::string_view message, v1::Pod& pod) {
  if (reason != "Evicted" || !absl::StrContains(message, "low on resource: memory")) return;
  for (v1::Container& container : *pod.mutable_containers()) {
    const std::string lead = absl::StrCat("Container ", container.name(), " was using ");
    const size_t found = message.find(lead);
    if (found == absl::string_view::npos) continue;
    const absl::string_view rest = message.substr(found + lead.size());
    container.set_evicted_at_bytes(
        Quantity::Parse(rest.substr(0, rest.find(','))).value_or(Quantity()).Units());
  }
}

}  // namespace snug::apis
