#include "integration-tests/faults/checker.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "integration-tests/faults/scene.h"
#include "libs/kube/reflector.h"

namespace snug::test {
namespace {

constexpr std::array kResourceNames{"cpu", "memory"};

Quantity Amount(absl::string_view text) { return Must(Quantity::Parse(text)); }

Json FirstOf(Json list) { return list.Items().empty() ? Json() : list.Items().front(); }

Json ResourcesOf(Json pod) { return FirstOf(pod["spec"]["containers"])["resources"]; }

std::map<ObjectKey, Json> ByKey(const JsonDocument& list) {
  std::map<ObjectKey, Json> objects;
  for (const Json object : list["items"].Items()) objects[KeyOfObject(object)] = object;
  return objects;
}

Quantity RunningSum(const JsonDocument& pods, const std::string& ns, const char* resource) {
  Quantity sum;
  for (const Json pod : pods["items"].Items()) {
    if (KeyOfObject(pod).ns == ns && pod["status"]["phase"].Text() == "Running")
      sum += AmountOf(ResourcesOf(pod)["requests"][resource]);
  }
  return sum;
}

// Empty if the pod is at its planned size.
std::string WhyMisfit(Json pod, Json vpa, bool quota_is_full) {
  const std::string size = ShowSizes(ResourcesOf(pod));
  if (pod["metadata"]["labels"]["status.zeropod.ctrox.dev/app"].Text() == "SCALED_DOWN")
    return size == "1m/1Ki" ? "" : "sleeps at " + size;
  if (absl::StartsWith(size, "1m/") || absl::EndsWith(size, "/1Ki")) return "is awake at the floor";

  const Json advice = FirstOf(vpa["status"]["recommendation"]["containerRecommendations"]);
  if (!advice) return "has no advice";
  const bool only_grows = absl::c_any_of(vpa["status"]["conditions"].Items(), [](Json condition) {
    return condition["type"].Text() == "LowConfidence" && condition["status"].Text() == "True";
  });
  for (const char* resource : kResourceNames) {
    const Quantity request = AmountOf(ResourcesOf(pod)["requests"][resource]);
    if ((request < AmountOf(advice["lowerBound"][resource]) && !quota_is_full) ||
        (request > AmountOf(advice["upperBound"][resource]) && !only_grows))
      return absl::StrCat("is at ", size, " against ", advice.Dump());
  }
  return "";
}

}  // namespace

Checker::Checker(TestCluster& cluster)
    : api_(cluster.client()),
      evictions_(cluster, std::bind_front(&Checker::Report, this)),
      watching_(std::bind_front(&Checker::Watch, this, std::ref(cluster.client()))) {}

Checker::Findings Checker::PodsDue() const {
  Findings due;
  const JsonDocument pods = api_.Get(apis::kPod);
  const JsonDocument vpa_list = api_.Get(apis::kVerticalPodAutoscaler);
  std::map<ObjectKey, Json> vpas = ByKey(vpa_list);
  const bool tight_is_full = RunningSum(pods, Scene::kTight, "cpu") == Amount(Scene::kTightMostCpu);
  for (const auto& [key, pod] : ByKey(pods)) {
    if (key.ns == Scene::kVisitors || key.ns.starts_with(EvictedWorkload::kPrefix) ||
        pod["metadata"]["deletionTimestamp"])
      continue;
    const std::string why =
        WhyMisfit(pod, vpas[{key.ns, pod["metadata"]["labels"]["app"].String()}],
                  key.ns == Scene::kTight && tight_is_full);
    if (!why.empty())
      due.push_back(absl::StrCat(pod["status"]["phase"].Text(), " pod ", key.ToString(), " ", why));
  }
  return due;
}

Checker::Findings Checker::PodsAndQuotasDue() const {
  Findings due = PodsDue();
  const JsonDocument pods = api_.Get(apis::kPod);
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    const JsonDocument quotas = api_.Get(kind);
    for (const auto& [key, quota] : ByKey(quotas)) {
      for (const char* resource : kResourceNames) {
        const Quantity sum = RunningSum(pods, key.ns, resource);
        const Json used = quota["status"]["used"][resource];
        if (!used || AmountOf(used) != sum)
          due.push_back(absl::StrCat("quota ", key.ToString(), " says ", used.Dump(), ", not ",
                                     sum.ToString()));
      }
    }
  }
  return due;
}

Checker::Findings Checker::AllDue() {
  Findings due = PodsAndQuotasDue();
  CheckFactors(due);
  CheckHistories(due);
  return due;
}

Checker::Findings Checker::Harm() const {
  const MutexLock lock(mutex_);
  return harm_;
}

void Checker::CheckFactors(Findings& due) {
  const JsonDocument scalers = api_.Get(apis::kSimpleAutoScaler);
  for (const auto& [key, scaler] : ByKey(scalers)) {
    const JsonDocument target = api_.Get(kDeployment, key);
    const std::string cpu = ResourcesOf(target["spec"]["template"])["requests"]["cpu"].String();
    if (cpu == Scene::kUnscaled) {
      due.push_back(absl::StrCat(key.ToString(), " is not scaled: ", scaler["status"].Dump()));
    } else if (cpu != Scene::kScaledOnce) {
      Report(absl::StrCat(key.ToString(), " was scaled to ", cpu));
    }
  }
}

void Checker::CheckHistories(Findings& due) {
  constexpr absl::Duration kHour = absl::Seconds(3600 / Scene::kTimeScale);
  // Samples come once a second, and both they and `expires` are cut to whole seconds.
  const absl::Duration window = kHour + absl::Seconds(3);
  const JsonDocument history_list = api_.Get(apis::kUsageHistory);
  const absl::Time now = absl::Now();
  std::map<ObjectKey, Json> histories = ByKey(history_list);
  const JsonDocument workloads = api_.Get(kDeployment);
  for (const auto& [key, workload] : ByKey(workloads)) {
    if (!absl::StartsWith(key.name, "learned-")) continue;
    const Json spec = histories[{key.ns, "deployment-" + key.name}]["spec"];
    const std::string name = "the history of " + key.ToString();
    if (!spec) {
      due.push_back(name + " is missing");
      continue;
    }
    const absl::Time last_sample = ParseTimestamp(spec["expires"].Text()).value() - 8 * 24 * kHour;
    if (now - last_sample > window)
      due.push_back(absl::StrCat(name, " ends ", absl::FormatDuration(now - last_sample), " ago"));

    const Json container = FirstOf(spec["containers"]);
    const Quantity memory = AmountOf(container["peak"]["memory"]);
    if (memory < Amount(Scene::kMemoryPeak) || memory > Amount("1Gi") ||
        AmountOf(container["peak"]["cpu"]) > Amount("1"))
      Report(absl::StrCat(name, " has the peak ", container["peak"].Dump()));
    const int64_t hours = container["hoursSampled"].Int();
    if (hours < std::exchange(hours_sampled_[workload["metadata"]["uid"].String()], hours))
      Report(absl::StrCat(name, " fell to ", hours, " hours"));
  }
}

void Checker::Watch(kube::Client& client, const std::stop_token& stop) {
  Registry registry;
  const auto replace = [this](const kube::Reflector::Objects& pods) {
    cpu_in_tight_.clear();
    for (const auto& [key, pod] : pods) Observe(key, pod);
  };
  kube::Reflector(client, registry, {.kind = apis::kPod},
                  {.project = kube::KeepJson,
                   .replace = replace,
                   .update = std::bind_front(&Checker::Observe, this)})
      .Run(stop);
}

void Checker::Observe(const ObjectKey& key, const std::optional<std::string>& pod) {
  const JsonDocument object = Parsed(pod.value_or("{}"));
  if (!key.ns.starts_with(EvictedWorkload::kPrefix) &&
      ConditionOf(object, "DisruptionTarget") != "absent")
    Report(key.ToString() + " was evicted");
  if (key.ns != Scene::kTight) return;
  cpu_in_tight_[key.name] = AmountOf(ResourcesOf(object.root())["requests"]["cpu"]);
  Quantity sum;
  for (const auto& [name, cpu] : cpu_in_tight_) sum += cpu;
  if (sum > Amount(Scene::kTightMostCpu))
    Report("the tight quota was passed, with " + sum.ToString());
}

void Checker::Report(std::string harm) {
  const MutexLock lock(mutex_);
  if (!absl::c_linear_search(harm_, harm)) harm_.push_back(std::move(harm));
}

}  // namespace snug::test
