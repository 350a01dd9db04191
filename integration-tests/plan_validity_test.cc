#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "integration-tests/test_cluster.h"
#include "libs/apis/fields.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_patch.h"
#include "libs/apis/resource_quota.h"
#include "libs/planner/bounds/quota.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/testing/scenarios.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/testing/builders.h"

// Sends generated plans to the real API server as dry runs.
namespace snug::test {
namespace {

using nlohmann::json;

// No scheduler takes it, so it stays as it is.
json ManifestOf(const v1::Pod& pod, const std::string& name) {
  json spec = {{"schedulerName", "nobody"}};
  for (const v1::Container& container : pod.containers()) {
    json entry = {{"name", container.name()},
                  {"image", "none"},
                  {"resources", apis::WriteRequirements(container.resources())}};
    if (container.role() == v1::CONTAINER_ROLE_SIDECAR) entry["restartPolicy"] = "Always";
    for (const std::string& resource : container.restarts_on_resize())
      entry["resizePolicy"].push_back(
          {{"resourceName", resource}, {"restartPolicy", "RestartContainer"}});
    spec[IsRegular(container) ? "containers" : "initContainers"].push_back(entry);
  }
  return {{"metadata", {{"name", name}}}, {"spec", spec}};
}

json ManifestOf(const planner::LimitRanges& ranges) {
  // Every namespace has this one, so that a test can tell when the LimitRange is enforced.
  json limits = json::parse(R"([{"type": "PersistentVolumeClaim", "max": {"storage": "1Gi"}}])");
  for (const auto& range : ranges) {
    const bool per_pod = !range->per_pod().empty();
    const v1::LimitRangeItem& item = per_pod ? range->per_pod(0) : range->per_container(0);
    limits.push_back(
        {{"type", per_pod ? "Pod" : "Container"},
         {"min", apis::WriteQuantities(item.min())},
         {"max", apis::WriteQuantities(item.max())},
         {"maxLimitRequestRatio", apis::WriteQuantities(item.max_limit_request_ratio())}});
  }
  return {{"metadata", {{"name", "rules"}}}, {"spec", {{"limits", limits}}}};
}

// One namespace: its pods are created first, and the rules come after them.
class Batch {
 public:
  Batch(TestCluster& cluster, int number)
      : cluster_(cluster),
        ns_(absl::StrCat("plans-", number)),
        scenarios_(static_cast<uint64_t>(number)) {
    Must(Post("/api/v1/namespaces", {{"metadata", {{"name", ns_}}}}));
    EXPECT_TRUE(Eventually(
        [&] { return cluster_.Get(Path("serviceaccounts/default")).root().IsObject(); }, true));
    const planner::LimitRanges ranges = scenarios_.AnyLimitRanges();
    while (cases_.size() < kCases) Add(scenarios_.Next(ranges));
    // The server adds the defaults that follow from `min` and `max`.
    stored_ranges_ = {std::make_shared<v1::LimitRange>(Must(
        apis::LimitRangeFromJson(Must(Post(Path("limitranges"), ManifestOf(ranges))).root())))};
    const json probe = json::parse(
        R"({"metadata": {"name": "probe"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}})");
    EXPECT_TRUE(Eventually(
        [&] {
          return std::string(
              Post(Path("persistentvolumeclaims?dryRun=All"), probe).status().message());
        },
        testing::HasSubstr("maximum storage")));
    if (number % 2 == 0) AddQuota(/*on_limits=*/number % 4 == 0);
  }

  // Returns how many plans were sent.
  int Send() {
    int sent = 0;
    for (Scenario& each : cases_) {
      const bool running = each.inputs.trigger == planner::Trigger::kRunning;
      if (!running && !Default(each.pod)) continue;
      const planner::Decision decision = PlanPod(each.pod, InputsFor(each), kNow);
      if (!decision.resizes) continue;
      ++sent;
      const absl::Status answer =
          running
              ? cluster_.client()
                    .Send({.method = "PATCH",
                           .path = Path("pods/" + each.pod.meta().name() + "/resize?dryRun=All"),
                           .body = apis::ResizePatch(each.pod, decision.pod.value()),
                           .content_type = kube::kStrategicMergePatch})
                    .status()
              : Post(Path("pods?dryRun=All"), ManifestOf(decision.pod.value(), "new")).status();
      EXPECT_TRUE(answer.ok()) << answer << "\n"
                               << each.ToString() << "plan: " << decision.Explain();
    }
    return sent;
  }

 private:
  static constexpr size_t kCases = 40;

  std::string Path(const std::string& rest) const {
    return "/api/v1/namespaces/" + ns_ + "/" + rest;
  }

  absl::StatusOr<JsonDocument> Post(const std::string& path, const json& body) {
    return cluster_.client().Fetch({.method = "POST", .path = path, .body = body.dump()});
  }

  void Add(Scenario scenario) {
    // Most that change nothing here would change nothing later.
    if (!PlanPod(scenario.pod, scenario.inputs, kNow).resizes) return;
    if (scenario.inputs.trigger == planner::Trigger::kRunning) {
      *scenario.pod.mutable_meta() = apis::ReadMeta(
          Must(Post(Path("pods"), ManifestOf(scenario.pod, absl::StrCat("pod-", cases_.size()))))
              .root());
      pods_.push_back(std::make_shared<v1::Pod>(scenario.pod));
    }
    cases_.push_back(std::move(scenario));
  }

  // A new pod reaches the webhook with the LimitRange's defaults. False if it is refused even
  // unsized.
  bool Default(v1::Pod& pod) {
    const absl::StatusOr<JsonDocument> admitted =
        Post(Path("pods?dryRun=All"), ManifestOf(pod, "new"));
    if (!admitted.ok()) return false;
    pod = Must(apis::PodFromJson(admitted->root()));
    pod.mutable_meta()->clear_uid();
    return true;
  }

  // It leaves 700m and 700Mi.
  void AddQuota(bool on_limits) {
    ResourceList hard = FromProto(Amounts("700m/700Mi"));
    for (const auto& pod : pods_)
      AddTo(hard, on_limits ? ChargedLimits(*pod) : ChargedRequests(*pod));
    json quota = {{"metadata", {{"name", "cap"}}}};
    for (const auto& [name, quantity] : hard)
      quota["spec"]["hard"][(on_limits ? "limits." : "requests.") + name] = quantity.ToString();
    Must(Post(Path("resourcequotas"), quota));
    EXPECT_TRUE(Eventually(
        [&] { return cluster_.Get(Path("resourcequotas/cap"))["status"]["used"].IsObject(); },
        true));
    quotas_ = {std::make_shared<v1::ResourceQuota>(
        Must(apis::ResourceQuotaFromJson(cluster_.Get(Path("resourcequotas/cap")).root())))};
  }

  planner::PlanInputs InputsFor(const Scenario& scenario) const {
    planner::PlanInputs inputs = scenario.inputs;
    inputs.limit_ranges = stored_ranges_;
    if (quotas_.empty()) return inputs;
    planner::Neighbours neighbours;
    for (const auto& pod : pods_) {
      if (pod->meta().uid() != scenario.pod.meta().uid())
        neighbours.others.push_back(planner::Charge::Of(*pod));
    }
    inputs.resource_quotas = quotas_;
    inputs.headroom = [quota = quotas_.front(), neighbours](const planner::Growth& growth) {
      return CeilingsOf(*quota, growth, neighbours);
    };
    return inputs;
  }

  TestCluster& cluster_;
  const std::string ns_;
  Scenarios scenarios_;
  std::vector<Scenario> cases_;
  PodList pods_;
  planner::LimitRanges stored_ranges_;
  ObjectList<v1::ResourceQuota> quotas_;
};

TEST(PlanValidityTest, TheApiServerRefusesNoneOfAThousandGeneratedPlans) {
  TestCluster cluster({});
  int sent = 0;
  int batch = 0;
  while (sent < 1000 && batch < 100 && !HasFailure()) sent += Batch(cluster, ++batch).Send();
  EXPECT_GE(sent, 1000);
}

}  // namespace
}  // namespace snug::test
