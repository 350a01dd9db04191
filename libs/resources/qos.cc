#include "libs/resources/qos.h"

#include "libs/resources/size.h"

namespace snug {

QosClass QosClassOf(const v1::Pod& pod) {
  bool any_set = false;
  bool all_pinned = true;
  const auto count = [&](const v1::Requirements& requirements) {
    for (const Resource resource : kResources) {
      const auto request = FindPositive(requirements.requests(), NameOf(resource));
      const auto limit = FindPositive(requirements.limits(), NameOf(resource));
      any_set = any_set || request || limit;
      all_pinned = all_pinned && limit && request == limit;
    }
  };
  if (!SameSizes(pod.pod_resources(), {})) {
    count(pod.pod_resources());
  } else {
    for (const v1::Container& container : pod.containers()) count(container.resources());
  }
  if (!any_set) return QosClass::kBestEffort;
  return all_pinned ? QosClass::kGuaranteed : QosClass::kBurstable;
}

absl::string_view NameOf(QosClass qos) {
  if (qos == QosClass::kBestEffort) return "BestEffort";
  return qos == QosClass::kBurstable ? "Burstable" : "Guaranteed";
}

}  // namespace snug
