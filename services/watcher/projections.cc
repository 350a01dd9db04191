#include "services/watcher/projections.h"

#include "libs/apis/elastic_quota.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/pod.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/bus/publisher.h"

namespace snug::watcher {
namespace {

template <typename Message>
absl::StatusOr<std::string> ForBus(const absl::StatusOr<Message>& message) {
  SNUG_RETURN_IF_ERROR(message.status());
  std::string bytes = bus::Encode(*message);
  if (bytes.size() > bus::kLargestObject) {
    return Invalid("its ", bytes.size(), " bytes are more than the bus takes (",
                   bus::kLargestObject, ")");
  }
  return bytes;
}

template <typename Adapter>
Projection FromJson(const apis::Kind& kind, Adapter adapt) {
  return {.source = {.kind = kind},
          .project = [adapt](const kube::Object& object) { return ForBus(adapt(object.json)); }};
}

}  // namespace

std::vector<Projection> Projections(const std::function<void(const v1::Pod&)>& on_pod) {
  const auto project_pod = [on_pod](const kube::Object& object) {
    const absl::StatusOr<v1::Pod> pod =
        object.json ? apis::PodFromJson(object.json) : apis::PodFromProtobuf(object.protobuf);
    absl::StatusOr<std::string> bytes = ForBus(pod);
    if (bytes.ok()) on_pod(*pod);
    return bytes;
  };
  std::vector<Projection> projections = {
      {.source = {.kind = apis::kPod, .prefer_protobuf = true}, .project = project_pod},
      FromJson(apis::kVerticalPodAutoscaler, apis::PolicyFromVpa),
      FromJson(apis::kLimitRange, apis::LimitRangeFromJson)};
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    projections.push_back(FromJson(kind, apis::ElasticQuotaFromJson));
  }
  for (const apis::Kind& kind : apis::kWorkloads) {
    projections.push_back(
        FromJson(kind, [kind](Json object) { return apis::WorkloadFromJson(kind.name, object); }));
  }
  return projections;
}

}  // namespace snug::watcher
