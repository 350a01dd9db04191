#include <absl/strings/str_cat.h>

#include "libs/apis/admission.h"
#include "libs/apis/checkpoint.h"
#include "libs/apis/elastic_quota.h"
#include "libs/apis/katalyst.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_metrics.h"
#include "libs/apis/pod_patch.h"
#include "libs/apis/resource_quota.h"
#include "libs/apis/simplescale.h"
#include "libs/apis/sizing_record.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/apis/vpa_admission.h"
#include "libs/apis/workload.h"
#include "libs/planner/plan_pod.h"
#include "libs/workloads/kinds.h"
#include "tools/fuzz/targets.h"

namespace snug::fuzz {
namespace {

constexpr absl::Time kNow = absl::FromUnixSeconds(1'800'000'000);

constexpr const char* kPod =
    R"({"metadata":{"name":"web","uid":"1","labels":{"status.zeropod.ctrox.dev/app":"RUNNING"},
  "annotations":{"zeropod.ctrox.dev/cpu-requests":"{\"app\":\"1\"}",
    "snug.dev/original-resources":"{\"app\":{\"requests\":{\"cpu\":\"2\"}}}"}},
  "spec":{"nodeName":"n","overhead":{"cpu":"1m"},"tolerations":[{"key":"k","operator":"Exists"}],
    "initContainers":[{"name":"side","restartPolicy":"Always","resources":{"requests":{"cpu":"5m"}}}],
    "containers":[{"name":"app","resizePolicy":[{"resourceName":"memory","restartPolicy":"RestartContainer"}],
      "resources":{"requests":{"cpu":"1m","memory":"1Gi"},"limits":{"cpu":"2","memory":"2Gi"}}}]},
  "status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}],"containerStatuses":[{"name":"app",
    "lastState":{"terminated":{"reason":"OOMKilled","finishedAt":"2027-01-15T07:59:00Z"}}}]}})";

constexpr const char* kVpa = R"({"metadata":{"name":"web"},"spec":{
  "targetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},"updatePolicy":{"updateMode":"InPlaceOrRecreate","minReplicas":1},
  "startupBoost":{"cpu":{"type":"Factor","factor":3,"durationSeconds":10}},
  "resourcePolicy":{"containerPolicies":[{"containerName":"*","minAllowed":{"cpu":"10m"},"maxAllowed":{"memory":"8Gi"},
    "controlledResources":["cpu","memory"],"controlledValues":"RequestsAndLimits"}]}},
  "status":{"recommendation":{"containerRecommendations":[{"containerName":"app","target":{"cpu":"300m","memory":"3Gi"},
    "lowerBound":{"memory":"2Gi"},"upperBound":{"cpu":"1"}}]}}})";

constexpr const char* kLimitRange =
    R"({"spec":{"limits":[{"type":"Container","min":{"cpu":"2m"},"max":{"memory":"9Gi"},
  "maxLimitRequestRatio":{"cpu":"9000"}},{"type":"Pod","max":{"cpu":"900"}}]}})";

// From the review's text to the answer's, under the VPA and LimitRange that ride along in it.
bool FuzzAdmission(absl::string_view input) {
  const absl::StatusOr<apis::AdmissionRequest> request = apis::ReadAdmissionRequest(input);
  if (!request.ok()) return false;
  const absl::StatusOr<v1::Pod> pod = apis::PodFromJson(request->object);
  const absl::StatusOr<v1::SizingPolicy> policy = apis::PolicyFromVpa(request->review["vpa"]);
  const absl::StatusOr<v1::LimitRange> range =
      apis::LimitRangeFromJson(request->review["limitRange"]);
  if (!pod.ok() || !policy.ok()) return false;

  planner::PlanInputs inputs;
  inputs.policy = std::make_shared<v1::SizingPolicy>(*policy);
  if (range.ok()) inputs.limit_ranges.push_back(std::make_shared<v1::LimitRange>(*range));
  for (const planner::Trigger trigger :
       {planner::Trigger::kAdmission, planner::Trigger::kRunning}) {
    inputs.trigger = trigger;
    const planner::Decision decision = PlanPod(*pod, inputs, kNow);
    apis::Verdict verdict{.warning = decision.Explain()};
    if (decision.pod) verdict.patch = apis::AdmissionPatch(request->object, *pod, *decision.pod);
    Require(JsonDocument::Parse(AdmissionResponse(request->uid, verdict)).ok(),
            "the answer is JSON");
  }
  return true;
}

// Any object goes to every adapter.
bool FuzzObject(absl::string_view input) {
  const absl::StatusOr<JsonDocument> document = JsonDocument::Parse(input);
  if (!document.ok()) return false;
  const Json object = document->root();
  const auto read_with = [&](const auto&... adapters) { (adapters(object).IgnoreError(), ...); };
  read_with(apis::CheckpointFromJson, apis::ElasticQuotaFromJson, apis::FieldScalerFromJson,
            apis::HorizontalScalerFromJson, apis::LimitRangeFromJson, apis::NamespaceFromJson,
            apis::NodeFromJson, apis::PodFromJson, apis::PolicyFromKatalystVpa, apis::PolicyFromVpa,
            apis::RecommendationFromJson, apis::RecordFromJson, apis::ResourceQuotaFromJson,
            apis::ScaleFactorFromJson, apis::UsageSummaryFromJson);
  for (const workloads::WorkloadKind& kind : workloads::kKinds)
    workloads::FromJson(kind, object).IgnoreError();
  apis::WorkloadFromScale(workloads::Ref("Widget", "web", "example.com"), object).IgnoreError();
  apis::UsageFromPodMetrics(object, kNow).IgnoreError();
  apis::ValidateKatalystVpa(object, /*target_is_taken=*/false).IgnoreError();
  apis::ValidateVpaObject(object);
  return true;
}

}  // namespace

Targets ObjectTargets() {
  return {
      {"admission",
       FuzzAdmission,
       {absl::StrCat(R"({"request":{"uid":"1","namespace":"shop","operation":"CREATE","object":)",
                     kPod, R"(},"vpa":)", kVpa, R"(,"limitRange":)", kLimitRange, "}")}},
      {"object",
       FuzzObject,
       {kPod, kVpa, kLimitRange,
        R"({"spec":{"replicas":3,"selector":{"matchExpressions":[{"key":"a","operator":"In","values":["b"]}]},
              "strategy":{"rollingUpdate":{"maxSurge":"25%"}},"template":{"spec":{"containers":[{"name":"app"}]}}},
              "status":{"selector":"app=web","allocatable":{"cpu":"16"}}})",
        R"({"spec":{"min":{"cpu":1},"max":{"cpu":1.5e3},"hard":{"limits.cpu":"2"},"scopes":["BestEffort"]},"status":{"used":{"cpu":"1"}}})",
        R"({"spec":{"query":"up","desiredValue":"50","cooldown":"1m","minScope":10,"targetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},
              "policy":[{"name":"cpu","type":"cpu","field":"spec.replicas","update":{"maxAllowed":10,"upscaleWindow":"1h"},
              "scaleFactorObject":{"apiVersion":"v1","kind":"ConfigMap","name":"load","field":"data.x"}}]},"status":{"scaleFactor":"1.5"}})",
        R"({"spec":{"containerRecommendations":[{"containerName":"app","requests":{"resources":{"cpu":"1"}}}],
              "scaleTargetRef":{"kind":"Deployment","name":"web"},"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization"}}}]}})",
        R"({"spec":{"containerName":"app","vpaObjectName":"web"},"status":{"version":"v3","lastSampleStart":"2027-01-15T07:59:00Z",
              "totalSamplesCount":9,"cpuHistogram":{"totalWeight":1.5,"referenceTimestamp":"2027-01-15T00:00:00Z","bucketWeights":{"3":10000}}}})",
        R"({"timestamp":"2027-01-15T07:59:00Z","containers":[{"name":"app","usage":{"cpu":"5n","memory":"9Ki"}}]})"}}};
}

}  // namespace snug::fuzz
