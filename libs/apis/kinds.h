#pragma once

#include <array>
#include <string>
#include <string_view>

#include <absl/strings/string_view.h>

#include "libs/base/object_key.h"

namespace snug::apis {

// "apps" of "apps/v1". It is empty for the core group.
constexpr absl::string_view GroupOf(absl::string_view api_version) {
  const size_t slash = std::string_view(api_version.data(), api_version.size()).find('/');
  return {api_version.data(), slash == std::string_view::npos ? 0 : slash};
}

// A kind of Kubernetes object, and where the API server keeps it. The kinds of workload are in
// libs/workloads/kinds.h.
struct Kind {
  absl::string_view api_version;
  absl::string_view name;
  absl::string_view plural;
  // The name under which --apis turns the kind on and off; empty for Kubernetes' own.
  absl::string_view api = "";
  // Tells apart, on the bus, a kind that two API groups define.
  absl::string_view qualifier = "";

  constexpr absl::string_view Group() const { return GroupOf(api_version); }
  // The kind's name on the bus, in claims and in metrics.
  std::string Id() const;
  // Where discovery lists the kind's group and version.
  std::string GroupPath() const;
  // An empty namespace means all, or none; an empty name means the collection.
  std::string Path(const ObjectKey& key = {}, absl::string_view subresource = "") const;
};

inline constexpr Kind kPod{"v1", "Pod", "pods"};
inline constexpr Kind kLimitRange{"v1", "LimitRange", "limitranges"};
inline constexpr Kind kResourceQuota{"v1", "ResourceQuota", "resourcequotas"};
inline constexpr Kind kDisruptionBudget{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"};
inline constexpr Kind kPersistentVolume{"v1", "PersistentVolume", "persistentvolumes"};
inline constexpr Kind kNode{"v1", "Node", "nodes"};
inline constexpr Kind kNamespace{"v1", "Namespace", "namespaces"};
inline constexpr Kind kHorizontalPodAutoscaler{"autoscaling/v2", "HorizontalPodAutoscaler",
                                               "horizontalpodautoscalers"};
// The scale subresources of the custom kinds that VPAs target.
inline constexpr Kind kScale{"autoscaling/v1", "Scale", "scales"};
// No API has this kind: the watcher derives it from the pods.
inline constexpr Kind kNodeUsage{"snug.dev/v1alpha1", "NodeUsage", "nodeusages"};
inline constexpr Kind kUsageHistory{"snug.dev/v1alpha1", "UsageHistory", "usagehistories"};
inline constexpr Kind kSizingRecord{"snug.dev/v1alpha1", "SizingRecord", "sizingrecords"};
inline constexpr Kind kVerticalPodAutoscaler{"autoscaling.k8s.io/v1", "VerticalPodAutoscaler",
                                             "verticalpodautoscalers", "vpa"};
inline constexpr Kind kKatalystVpa{"autoscaling.katalyst.kubewharf.io/v1alpha1",
                                   "KatalystVerticalPodAutoscaler",
                                   "katalystverticalpodautoscalers", "katalyst"};
inline constexpr Kind kKatalystRecommendation{"autoscaling.katalyst.kubewharf.io/v1alpha1",
                                              "VerticalPodAutoscalerRecommendation",
                                              "verticalpodautoscalerrecommendations", "katalyst"};
inline constexpr Kind kSimpleAutoScaler{"autoscale.scale.shikanon.com/v1alpha1", "SimpleAutoScaler",
                                        "simpleautoscalers", "simplescale"};
inline constexpr Kind kScaleFactor{"autoscale.scale.shikanon.com/v1alpha1",
                                   "RecommendationScaleFactor", "recommendationscalefactors",
                                   "simplescale"};
inline constexpr std::array kElasticQuotas{
    Kind{"scheduling.x-k8s.io/v1alpha1", "ElasticQuota", "elasticquotas", "elasticquota"},
    Kind{"scheduling.sigs.k8s.io/v1alpha1", "ElasticQuota", "elasticquotas", "elasticquota",
         "-sigs"}};
inline constexpr std::array kOptionalKinds{
    kVerticalPodAutoscaler, kKatalystVpa,      kKatalystRecommendation, kSimpleAutoScaler,
    kScaleFactor,           kElasticQuotas[0], kElasticQuotas[1]};

// Check a name from outside with this before it goes into a path, where "../secrets/x" would reach
// something else.
bool IsObjectName(absl::string_view name);

// Not mirrored on the bus.
inline constexpr Kind kCrd{"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                           "customresourcedefinitions"};
inline constexpr Kind kPodMetrics{"metrics.k8s.io/v1beta1", "PodMetrics", "pods"};
inline constexpr Kind kEvent{"v1", "Event", "events"};
inline constexpr Kind kSecret{"v1", "Secret", "secrets"};
inline constexpr Kind kLease{"coordination.k8s.io/v1", "Lease", "leases"};
inline constexpr Kind kMutatingWebhook{"admissionregistration.k8s.io/v1",
                                       "MutatingWebhookConfiguration",
                                       "mutatingwebhookconfigurations"};

}  // namespace snug::apis
