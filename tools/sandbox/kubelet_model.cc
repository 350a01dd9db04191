#include "tools/sandbox/kubelet_model.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/base/time.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/size.h"

namespace snug::sandbox {
namespace {

using nlohmann::json;

// The entry of a list whose `field` has this value, or an empty object.
json EntryOf(const json& parent, const char* list, const char* field, const std::string& value) {
  for (const json& entry : parent.value(list, json::array())) {
    if (entry.value(field, "") == value) return entry;
  }
  return json::object();
}

const char* StatusListOf(const v1::Container& container) {
  return IsRegular(container) ? "containerStatuses" : "initContainerStatuses";
}

json StatusOf(const json& object, const v1::Container& container) {
  return EntryOf(object.value("status", json::object()), StatusListOf(container), "name",
                 container.name());
}

bool Is(const json& container_status, const char* state) {
  return container_status.value("state", json::object()).contains(state);
}

bool Exceeds(const Demand& demand, const v1::Container& container, const v1::Requirements& size) {
  const std::optional<Quantity> limit = FindPositive(size.limits(), "memory");
  return limit && demand.contains(container.name()) &&
         FindOrZero(demand.at(container.name()), "memory") > *limit;
}

// Why the spec cannot be allocated: "Infeasible", "Deferred", or empty if it can.
std::string Obstacle(const ResourceList& wanted, const ResourceList& held, const NodeRoom& node) {
  std::string obstacle;
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    if (FindOrZero(wanted, name) > FindOrZero(node.allocatable, name)) return "Infeasible";
    if (FindOrZero(wanted, name) >
        std::max(FindOrZero(held, name),
                 FindOrZero(node.allocatable, name) - FindOrZero(node.used_by_others, name))) {
      obstacle = "Deferred";
    }
  }
  return obstacle;
}

ResourceList Allocated(v1::Pod pod) {
  for (v1::Container& container : *pod.mutable_containers()) {
    if (container.has_in_force())
      *container.mutable_resources()->mutable_requests() = container.allocated();
  }
  return TotalRequests(pod);
}

// Steps one container's status.
class ContainerStep {
 public:
  ContainerStep(const json& object, const v1::Container& container, absl::Time now)
      : container_(container),
        spec_(EntryOf(object.at("spec"), IsRegular(container) ? "containers" : "initContainers",
                      "name", container.name())),
        status_(StatusOf(object, container)),
        now_(now) {}

  // Returns false if the new memory limit is below use, which a kubelet refuses to apply.
  bool Resize(const Demand& demand) {
    const json resources = spec_.value("resources", json::object());
    if (resources.contains("requests")) status_["allocatedResources"] = resources["requests"];
    if (Is(status_, "running") && Exceeds(demand, container_, container_.resources()) &&
        !Exceeds(demand, container_, container_.in_force())) {
      return false;
    }
    status_["resources"] = resources;
    const bool restarts = absl::c_any_of(kResources, [&](Resource resource) {
      return absl::c_linear_search(container_.restarts_on_resize(), NameOf(resource)) &&
             SizeOf(container_.resources(), resource) != SizeOf(container_.in_force(), resource);
    });
    if (restarts && Is(status_, "running")) {
      End("Completed", 0);
      Start();
    }
    size_ = &container_.resources();
    return true;
  }

  void Live(const Demand& demand, bool may_restart) {
    constexpr int kKilled = 137;
    if (!status_.contains("state")) {
      status_.update({{"name", container_.name()},
                      {"image", spec_.value("image", "")},
                      {"imageID", ""},
                      {"restartCount", 0}});
      Start();
      if (!IsLongLived(container_)) End("Completed", 0);
    } else if (Is(status_, "running")) {
      const std::string started = status_["state"]["running"].value("startedAt", "");
      if (Exceeds(demand, container_, *size_) &&
          now_ - ParseTimestamp(started).value_or(absl::InfinitePast()) >= kTimeToFill)
        End("OOMKilled", kKilled);
    } else if (IsLongLived(container_) && may_restart) {
      const std::string ended = status_["state"]["terminated"].value("finishedAt", "");
      if (now_ - ParseTimestamp(ended).value_or(absl::InfinitePast()) >= kRestartDelay) Start();
    }
    if (Is(status_, "running")) status_["ready"] = !Exceeds(demand, container_, *size_);
  }

  const json& status() const { return status_; }

 private:
  void Start() {
    if (Is(status_, "terminated")) {
      status_["lastState"] = status_["state"];
      status_["restartCount"] = container_.restart_count() + 1;
    }
    status_["state"] = {{"running", {{"startedAt", FormatSeconds(now_)}}}};
    status_["started"] = status_["ready"] = true;
  }

  void End(const char* reason, int exit_code) {
    const json started = status_["state"]["running"]["startedAt"];
    status_["state"] = {{"terminated",
                         {{"reason", reason},
                          {"exitCode", exit_code},
                          {"startedAt", started},
                          {"finishedAt", FormatSeconds(now_)}}}};
    status_["started"] = false;
    status_["ready"] = !IsLongLived(container_);
  }

  const v1::Container& container_;
  const json spec_;
  json status_;
  const absl::Time now_;
  const v1::Requirements* size_ = &container_.in_force();
};

void SetCondition(json& status, const std::string& type, const json& fields, absl::Time now) {
  json& conditions = status["conditions"];
  if (conditions.is_null()) conditions = json::array();
  auto found = std::ranges::find_if(
      conditions, [&](const json& entry) { return entry.value("type", "") == type; });
  if (fields.is_null()) {
    if (found != conditions.end()) conditions.erase(found);
    return;
  }
  json& condition =
      found == conditions.end() ? conditions.emplace_back(json{{"type", type}}) : *found;
  if (condition.value("status", "") != fields.value("status", ""))
    condition["lastTransitionTime"] = FormatSeconds(now);
  condition.update(fields);
}

}  // namespace

Demand DefaultDemand(const v1::Pod& pod) {
  constexpr int kPercent = 30;
  Demand demand;
  const v1::Pod awake = planner::WithWakingSizes(pod);
  for (const v1::Container& container : awake.containers()) {
    const v1::Requirements& first =
        container.has_original() ? container.original() : container.resources();
    for (const Resource resource : kResources) {
      const int64_t request =
          ToAmount(resource, SizeOf(first, resource).request.value_or(Quantity()));
      demand[container.name()][NameOf(resource)] =
          FromAmount(resource, Saturate(absl::int128(request) * kPercent / 100));
    }
  }
  return demand;
}

absl::StatusOr<Demand> WithAnnotation(Demand demand, const std::string& annotation) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument given, JsonDocument::Parse(annotation));
  if (!given.root().IsObject()) return Invalid("not a JSON object");
  for (auto& [container, wanted] : demand) {
    QuantityMap values;
    SNUG_RETURN_IF_ERROR(apis::ReadQuantities(given.root(), container, values));
    for (const auto& [name, quantity] : values) wanted[name] = FromProto(quantity);
  }
  return demand;
}

Demand UsageOf(const json& object, const v1::Pod& pod, const Demand& demand) {
  Demand usage;
  for (const v1::Container& container : pod.containers()) {
    if (!Is(StatusOf(object, container), "running") ||
        Exceeds(demand, container, container.in_force()))
      continue;
    ResourceList& used = usage[container.name()] = demand.at(container.name());
    used["cpu"] = std::min(
        used["cpu"], FindPositive(container.in_force().limits(), "cpu").value_or(used["cpu"]));
  }
  return usage;
}

KubeletStep StepPod(const json& object, const v1::Pod& pod, const Demand& demand,
                    const NodeRoom& node, absl::Time now) {
  KubeletStep step{.status = object.value("status", json::object()),
                   .allocated = TotalRequests(pod)};
  json& status = step.status;
  // The scheduler has already found room for a new pod.
  const bool started = status.contains("containerStatuses");
  const std::string obstacle = started ? Obstacle(step.allocated, Allocated(pod), node) : "";
  if (!obstacle.empty()) step.allocated = Allocated(pod);
  const bool may_restart = object.at("spec").value("restartPolicy", "") != "Never";

  bool applied = true;
  bool all_ready = true;
  bool any_running = false;
  status.erase("containerStatuses");
  status.erase("initContainerStatuses");
  for (const v1::Container& container : pod.containers()) {
    ContainerStep next(object, container, now);
    if (obstacle.empty()) applied = next.Resize(demand) && applied;
    next.Live(demand, may_restart);
    all_ready = all_ready && next.status().value("ready", false);
    any_running = any_running || Is(next.status(), "running");
    status[StatusListOf(container)].push_back(next.status());
  }

  if (!status.contains("startTime")) status["startTime"] = FormatSeconds(now);
  status["phase"] = any_running || may_restart ? "Running" : "Failed";
  status["observedGeneration"] = pod.meta().generation();
  SetCondition(status, "Initialized", {{"status", "True"}}, now);
  for (const char* type : {"ContainersReady", "Ready"}) {
    SetCondition(status, type, {{"status", all_ready ? "True" : "False"}}, now);
  }
  const auto resize_condition = [&](const std::string& reason) {
    if (reason.empty()) return json();
    return json{
        {"status", "True"}, {"reason", reason}, {"observedGeneration", pod.meta().generation()}};
  };
  SetCondition(status, "PodResizePending", resize_condition(obstacle), now);
  SetCondition(status, "PodResizeInProgress", resize_condition(applied ? "" : "Error"), now);
  step.pending = obstacle == "Deferred" || (!all_ready && may_restart);
  return step;
}

}  // namespace snug::sandbox
