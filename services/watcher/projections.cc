#include "services/watcher/projections.h"

#include "libs/apis/elastic_quota.h"
#include "libs/apis/katalyst.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/resource_quota.h"
#include "libs/apis/simplescale.h"
#include "libs/apis/sizing_record.h"
#include "libs/apis/stand_in.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/bus/publisher.h"
#include "libs/workloads/kinds.h"

namespace snug::watcher {
namespace {

template <typename Message>
absl::StatusOr<std::string> ForBus(const Message& message) {
  static_assert(apis::kMostKibibytes<Message> * 1024 <= bus::kLargestObject);
  std::string bytes = bus::Encode(message);
  if (bytes.size() <= bus::kLargestObject) return bytes;
  return Invalid("its ", bytes.size(), " bytes are more than the bus takes (", bus::kLargestObject,
                 ")");
}

template <typename Adapter>
Projection FromJson(const apis::Kind& kind, Adapter adapt, const MalformedInput& malformed) {
  const auto project = [=](const kube::Object& object) {
    const auto message = apis::OrStandIn(adapt(object.json), object.json);
    if (const std::string& problem = message.meta().problem(); !problem.empty())
      malformed.Report(absl::StrCat(kind.name, " ", object.key.ToString()), Invalid(problem));
    return ForBus(message);
  };
  return {.source = {.kind = kind}, .project = project};
}

}  // namespace

std::vector<Projection> Projections(Registry& registry,
                                    const std::function<void(const v1::Pod&)>& on_pod) {
  const MalformedInput malformed(registry, "api");
  const auto project_pod = [on_pod](const kube::Object& object) {
    const absl::StatusOr<v1::Pod> pod =
        object.json ? apis::PodFromJson(object.json) : apis::PodFromProtobuf(object.protobuf);
    absl::StatusOr<std::string> bytes = pod.ok() ? ForBus(*pod) : pod.status();
    if (bytes.ok()) on_pod(*pod);
    return bytes;
  };
  std::vector<Projection> projections = {
      {.source = {.kind = apis::kPod, .prefer_protobuf = true}, .project = project_pod},
      FromJson(apis::kVerticalPodAutoscaler, apis::PolicyFromVpa, malformed),
      FromJson(apis::kKatalystVpa, apis::PolicyFromKatalystVpa, malformed),
      FromJson(apis::kKatalystRecommendation, apis::RecommendationFromJson, malformed),
      FromJson(apis::kSimpleAutoScaler, apis::FieldScalerFromJson, malformed),
      FromJson(apis::kScaleFactor, apis::ScaleFactorFromJson, malformed),
      FromJson(apis::kUsageHistory, apis::UsageSummaryFromJson, malformed),
      FromJson(apis::kSizingRecord, apis::RecordFromJson, malformed),
      FromJson(apis::kResourceQuota, apis::ResourceQuotaFromJson, malformed),
      FromJson(apis::kHorizontalPodAutoscaler, apis::HorizontalScalerFromJson, malformed),
      FromJson(apis::kNode, apis::NodeFromJson, malformed),
      FromJson(apis::kNamespace, apis::NamespaceFromJson, malformed),
      FromJson(apis::kLimitRange, apis::LimitRangeFromJson, malformed)};
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    projections.push_back(FromJson(kind, apis::ElasticQuotaFromJson, malformed));
  }
  for (const workloads::WorkloadKind& kind : workloads::kKinds) {
    projections.push_back(FromJson(kind, std::bind_front(workloads::FromJson, kind), malformed));
  }
  projections.push_back({.source = {.kind = apis::kScale}});
  return projections;
}

}  // namespace snug::watcher
