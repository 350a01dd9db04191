#include "integration-tests/closed_loop/closed_loop.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "libs/apis/fields.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_patch.h"
#include "libs/apis/sizing_record.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/time.h"
#include "libs/planner/plan_pod.h"
#include "libs/resources/pod_totals.h"
#include "libs/testing/status.h"
#include "tools/sandbox/kubelet_model.h"
#include "tools/sandbox/scrape.h"

namespace snug::test {
namespace {

using nlohmann::json;

v1::Pod Decode(const json& object) {
  return Must(apis::PodFromJson(Must(JsonDocument::Parse(object.dump())).root()));
}

const v1::Container& App(const v1::Pod& pod) { return *FindNamed(pod.containers(), "app"); }

void FailToStart(json& status, absl::Time now) {
  json& app = status["containerStatuses"][0];
  if (!app["state"].contains("waiting"))
    app["lastState"] = {{"terminated", {{"reason", "Error"}, {"finishedAt", FormatSeconds(now)}}}};
  app["state"] = {{"waiting", {{"reason", "CrashLoopBackOff"}}}};
  app["ready"] = false;
  for (json& condition : status["conditions"]) {
    if (condition["type"] == "Ready") condition["status"] = "False";
  }
}

}  // namespace

Demand Uses(absl::string_view amounts) {
  return [used = FromProto(Amounts(amounts))](const v1::Container&) { return used; };
}

ClosedLoopTest::ClosedLoopTest() {
  api.Watch(apis::kSizingRecord, apis::RecordFromJson);
  api.Watch(apis::kUsageHistory, apis::UsageSummaryFromJson);
  api.Watch(apis::kHorizontalPodAutoscaler, apis::HorizontalScalerFromJson);
}

void ClosedLoopTest::AddNode(const std::string& name, absl::string_view allocatable) {
  v1::Node node;
  node.mutable_meta()->set_name(name);
  *node.mutable_allocatable() = Amounts(allocatable);
  nodes_[name] = FromProto(node.allocatable());
  listing.Put(apis::kNode.Id(), node);
}

void ClosedLoopTest::Occupy(const std::string& node, absl::string_view requests) {
  v1::Pod pod = RunningPod(requests);
  pod.mutable_meta()->set_namespace_("other");
  pod.mutable_meta()->set_name(node);
  pod.set_node_name(node);
  ledger_.Put(pod);
  PublishNodeUsage();
}

void ClosedLoopTest::Deploy(Workload spec, const Vpa& vpa) {
  workload_ = std::move(spec);
  if (nodes_.empty()) AddNode("node-0", "16/64Gi");
  api.Add(apis::kVerticalPodAutoscaler, "web",
          absl::Substitute(R"({"metadata": {"annotations": $0}, "spec": {
    "targetRef": {"apiVersion": "$4", "kind": "$1", "name": "web"},
    "updatePolicy": {"updateMode": "$2"}, "resourcePolicy": {"containerPolicies": [$3]}}})",
                           vpa.annotations, workload_.kind, vpa.mode, vpa.container_policy,
                           workload_.kind == "Job" ? "batch/v1" : "apps/v1"));
  v1::Workload object;
  object.set_kind(workload_.kind);
  object.set_group(workload_.kind == "Job" ? "batch" : "apps");
  object.mutable_meta()->set_namespace_(FakeApiServer::kNamespace);
  object.mutable_meta()->set_name("web");
  object.set_replicas(workload_.replicas);
  listing.Put(workloads::FindKind(workloads::RefOf(object))->Id(), object);
  for (int i = 0; i < workload_.replicas; ++i) names_.push_back(absl::StrCat("web-", i));
  for (const std::string& name : names_) Create(name);
  Step();
}

void ClosedLoopTest::AddHpa(const std::string& metric) {
  api.Add(apis::kHorizontalPodAutoscaler, "web",
          absl::Substitute(R"({"spec": {
    "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "$0", "name": "web"},
    "metrics": [{"type": "Resource", "resource": $1}]}})",
                           workload_.kind, metric));
  Step();
}

void ClosedLoopTest::Create(const std::string& name) {
  json object = json::parse(absl::Substitute(R"({
    "metadata": {"namespace": "shop", "name": "$0", "ownerReferences": [
      {"apiVersion": "$3", "kind": "$1", "name": "web", "controller": true}]},
    "spec": {"containers": [{"name": "app", "resources": $2}]}})",
                                             name, workload_.kind,
                                             apis::WriteRequirements(Sizes(workload_.sizes)).dump(),
                                             workload_.kind == "Job" ? "batch/v1" : "apps/v1"));
  json changes = json::parse(workload_.pod);
  if (changes.contains("app")) object["spec"]["containers"][0].merge_patch(changes["app"]);
  changes.erase("app");
  object.merge_patch(changes);
  if (!workload_.sidecar.empty()) {
    object["spec"]["initContainers"].push_back(
        {{"name", "proxy"},
         {"restartPolicy", "Always"},
         {"resources", apis::WriteRequirements(Sizes(workload_.sidecar))}});
  }
  if (workload_.kind == "DaemonSet") {
    object["spec"]["affinity"] = json::parse(absl::Substitute(R"({"nodeAffinity": {
      "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchFields": [
        {"key": "metadata.name", "operator": "In", "values": ["node-$0"]}]}]}}})",
                                                              name.substr(4)));
  }
  Settle();
  const v1::Pod asked = Decode(object);
  if (const auto admitted = PlanPod(asked, view_.InputsForNewPod(asked), clock.Now()).pod) {
    const JsonDocument document = Must(JsonDocument::Parse(object.dump()));
    object = object.patch(json::parse(apis::AdmissionPatch(document.root(), asked, *admitted)));
  }
  const std::string node = Schedule(Decode(object));
  if (!node.empty()) object["spec"]["nodeName"] = node;
  object["status"]["phase"] = "Pending";
  api.Add(apis::kPod, name, object.dump());
  ledger_.Put(Pod(name));
}

std::string ClosedLoopTest::Schedule(const v1::Pod& pod) const {
  for (const auto& [node, allocatable] : nodes_) {
    if (workload_.kind == "DaemonSet" && node.substr(5) != pod.meta().name().substr(4)) continue;
    ResourceList held = HeldOn(node, "");
    AddTo(held, TotalRequests(pod));
    if (held["cpu"] <= allocatable.at("cpu") && held["memory"] <= allocatable.at("memory"))
      return node;
  }
  return "";
}

ResourceList ClosedLoopTest::HeldOn(const std::string& node, const std::string& without) const {
  ResourceList held;
  const v1::NodeUsage usage = ledger_.UsageOf(node).value_or(v1::NodeUsage());
  for (const v1::PodOnNode& pod : usage.pods()) {
    if (pod.name() == without) continue;
    held["cpu"] += Quantity::FromMillis(pod.cpu_millicores());
    held["memory"] += FromAmount(Resource::kMemory, pod.memory_bytes());
  }
  return held;
}

void ClosedLoopTest::Delete(const std::string& pod) {
  api.Remove(apis::kPod, pod);
  clock.Advance(absl::Seconds(1));
  Step();
}

void ClosedLoopTest::Remove(const std::string& pod) {
  std::erase(names_, pod);
  Delete(pod);
}

void ClosedLoopTest::Kill(const std::string& pod) {
  const std::map<std::string, Demand> usual = demand;
  demand[pod] = Uses("1m/1000Gi");
  StepKubelet(pod);
  demand = usual;
  Step();
}

void ClosedLoopTest::SetSize(const std::string& pod, absl::string_view sizes) {
  json object = json::parse(api.Get(apis::kPod, pod).root().Dump());
  object["spec"]["containers"][0]["resources"] = apis::WriteRequirements(Sizes(sizes));
  object["metadata"]["annotations"]["snug.dev/original-resources"] =
      json{{"app", apis::WriteRequirements(Sizes(workload_.sizes))}}.dump();
  api.Edit(apis::kPod, pod, object.dump());
  StepKubelet(pod);
}

std::map<std::string, ResourceList> ClosedLoopTest::DemandOf(const v1::Pod& pod) const {
  const Demand& of_app = demand.at(demand.contains(pod.meta().name()) ? pod.meta().name() : "");
  std::map<std::string, ResourceList> all;
  for (const v1::Container& container : pod.containers())
    all[container.name()] = (container.name() == "app" ? of_app : sidecar_demand)(container);
  return all;
}

bool ClosedLoopTest::StepKubelet(const std::string& name) {
  json object = json::parse(api.Get(apis::kPod, name).root().Dump());
  const v1::Pod pod = Decode(object);
  if (pod.node_name().empty()) return false;
  const json before = object["status"];
  // The kubelet's model knows no crash loop, and so starts the container afresh.
  if (App(pod).crashed_unix_seconds() != 0) {
    if (crashes(App(pod))) return false;
    object["status"]["containerStatuses"][0].erase("state");
  }
  sandbox::KubeletStep step =
      sandbox::StepPod(object, pod, DemandOf(pod),
                       {nodes_.at(pod.node_name()), HeldOn(pod.node_name(), name)}, clock.Now());
  if (!before.contains("containerStatuses") && crashes(App(pod)))
    FailToStart(step.status, clock.Now());
  unsettled_ |= step.pending;
  if (step.status == before) return false;
  // All of a status but its phase and times is lists, which a merge patch replaces.
  api.Edit(apis::kPod, name, json{{"status", step.status}}.dump());

  const v1::Pod after = Pod(name);
  ledger_.Put(after);
  deferrals += after.resize_deferred_unix_seconds() != 0 ? 1 : 0;
  highest_limit[name] = std::max(highest_limit[name], Limit(name, "memory"));
  for (int i = 0; i < after.containers_size(); ++i) {
    if (after.containers(i).oom_kill().killed_unix_seconds() ==
        pod.containers(i).oom_kill().killed_unix_seconds())
      continue;
    ++kills;
    v1::OomKill kill;
    *kill.mutable_pod() = after;
    kill.set_container(after.containers(i).name());
    scaler_.OnKill(kill);
    recommender_.OnKill(kill);
  }
  return true;
}

void ClosedLoopTest::PublishNodeUsage() {
  for (const std::string& node : ledger_.TakeChanged()) {
    if (const auto usage = ledger_.UsageOf(node)) {
      listing.Put(apis::kNodeUsage.Id(), *usage);
    } else {
      listing.Erase(apis::kNodeUsage.Id(), {.name = node});
    }
  }
}

void ClosedLoopTest::Step() {
  for (bool changed = true; changed;) {
    Settle();
    changed = unsettled_ = false;
    for (const std::string& name : names_) {
      if (!api.Get(apis::kPod, name).root()) {
        ledger_.Erase({FakeApiServer::kNamespace, name});
        PublishNodeUsage();
        Create(name);
      }
      changed |= StepKubelet(name);
    }
    PublishNodeUsage();
  }
  for (const std::string& write : api.TakeWrites())
    evictions += absl::StartsWith(write, "create pods/") ? 1 : 0;
  for (std::string& event : api.TakeEvents()) events.push_back(std::move(event));
}

void ClosedLoopTest::Sample() {
  v1::UsageBatch batch;
  batch.set_namespace_(FakeApiServer::kNamespace);
  for (const std::string& name : names_) {
    const json object = json::parse(api.Get(apis::kPod, name).root().Dump());
    const v1::Pod pod = Decode(object);
    v1::PodUsage& usage = *batch.add_pods();
    usage.set_name(name);
    usage.set_sampled_unix_millis(absl::ToUnixMillis(clock.Now()));
    for (const auto& [container, used] : sandbox::UsageOf(object, pod, DemandOf(pod))) {
      v1::ContainerUsage& sample = *usage.add_containers();
      sample.set_name(container);
      sample.set_cpu_millicores(used.at("cpu").Millis());
      sample.set_memory_bytes(used.at("memory").Units());
      observe(*FindNamed(pod.containers(), container), sample);
    }
  }
  scaler_.OnUsage(batch);
  recommender_.OnUsage(batch);
}

void ClosedLoopTest::Run(absl::Duration span, absl::Duration step) {
  for (const absl::Time end = clock.Now() + span; clock.Now() < end;) {
    // A container that is down, and a pod that may be evicted, are looked at more often.
    for (const absl::Time next = clock.Now() + step; clock.Now() < next; Step()) {
      const JsonDocument record =
          api.Get(apis::kSizingRecord, absl::AsciiStrToLower(workload_.kind) + "-web");
      const absl::Duration longest = record["spec"]["restarts"] ? absl::Seconds(20) : step;
      RunFor(std::min({next - clock.Now(), longest, unsettled_ ? step / 4 : step}));
    }
    Sample();
    RunFor(absl::Seconds(1));
    Step();
  }
}

v1::Pod ClosedLoopTest::Pod(const std::string& name) const {
  return Must(apis::PodFromJson(api.Get(apis::kPod, name).root()));
}

std::string ClosedLoopTest::SizeInForce(const std::string& pod) const {
  return Show(App(Pod(pod)).in_force());
}

Quantity ClosedLoopTest::Request(const std::string& pod, const std::string& resource) const {
  return Find(App(Pod(pod)).in_force().requests(), resource).value_or(Quantity());
}

Quantity ClosedLoopTest::Limit(const std::string& pod, const std::string& resource) const {
  return Find(App(Pod(pod)).in_force().limits(), resource).value_or(Quantity());
}

std::string ClosedLoopTest::Condition(const std::string& type) const {
  const v1::SizingPolicy vpa =
      Must(apis::PolicyFromVpa(api.Get(apis::kVerticalPodAutoscaler, "web").root()));
  for (const v1::Condition& each : vpa.status().conditions()) {
    if (each.type() == type) return absl::StrCat(each.reason(), ": ", each.message());
  }
  return "absent";
}

double ClosedLoopTest::StarvedPods() const {
  return Must(sandbox::SumOf(registry.Render(), "snug_starved_pods"));
}

Demand ClosedLoopTest::Leak(double mebibytes_an_hour) {
  return [=, this](const v1::Container& container) {
    const int64_t start = container.running_unix_seconds();
    const double hours =
        start == 0 ? 0 : absl::ToDoubleHours(clock.Now() - absl::FromUnixSeconds(start));
    return Memory((100 + (hours * mebibytes_an_hour)) * (1 << 20));
  };
}

ResourceList ClosedLoopTest::Memory(double bytes) {
  return {{"cpu", Q("10m")},
          {"memory", FromAmount(Resource::kMemory, static_cast<int64_t>(bytes))}};
}

}  // namespace snug::test
