#include "libs/workloads/kinds.h"

#include <set>

#include <absl/strings/substitute.h>

#include "libs/apis/katalyst.h"
#include "libs/apis/simplescale.h"
#include "libs/apis/vpa.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using workloads::Ref;

// The target, as each kind of autoscaler reads it.
std::vector<v1::ObjectRef> Targets(const std::string& api_version, const std::string& kind) {
  const JsonDocument object = Parsed(absl::Substitute(
      R"({"spec": {"targetRef": $0, "scaleTargetRef": $0}})",
      absl::Substitute(R"({"apiVersion": "$0", "kind": "$1", "name": "web"})", api_version, kind)));
  return {Must(apis::PolicyFromVpa(object.root())).target(),
          Must(apis::PolicyFromKatalystVpa(object.root())).target(),
          Must(apis::HorizontalScalerFromJson(object.root())).target(),
          Must(apis::FieldScalerFromJson(object.root())).target()};
}

TEST(KindsTest, ATargetWithoutACustomGroupIsTheBuiltInKind) {
  for (const char* api_version : {"apps/v1", "apps/v1beta2", "extensions/v1beta1", "v1", ""}) {
    for (const v1::ObjectRef& target : Targets(api_version, "Deployment")) {
      EXPECT_TRUE(Is(target, workloads::kDeployment)) << api_version;
      EXPECT_TRUE(workloads::IsSame(target, Ref(workloads::kDeployment, "web"))) << api_version;
      EXPECT_EQ(workloads::QualifiedKind(target), "Deployment") << api_version;
    }
  }
}

TEST(KindsTest, ANamesakeIsNotTheBuiltInKind) {
  for (const auto& [api_version, kind] :
       {std::pair("apps.kruise.io/v1beta1", &workloads::kStatefulSet),
        {"apps.kruise.io/v1alpha1", &workloads::kDaemonSet},
        {"batch.volcano.sh/v1alpha1", &workloads::kJob}}) {
    for (const v1::ObjectRef& target : Targets(api_version, std::string(kind->name))) {
      EXPECT_FALSE(Is(target, *kind)) << api_version;
      EXPECT_FALSE(workloads::IsBuiltIn(target)) << api_version;
      EXPECT_FALSE(workloads::IsSame(target, Ref(*kind, "web"))) << api_version;
      EXPECT_FALSE(workloads::IsSame(target, Ref(target.kind(), "web"))) << api_version;
    }
  }
}

TEST(KindsTest, CustomKindsDifferByGroupUnlessOneLeavesItOut) {
  const v1::ObjectRef argo = Ref("Rollout", "web", "argoproj.io");
  EXPECT_TRUE(workloads::IsSame(argo, argo));
  EXPECT_TRUE(workloads::IsSame(argo, Ref("Rollout", "web")));
  EXPECT_FALSE(workloads::IsSame(argo, Ref("Rollout", "web", "rollouts.kruise.io")));
}

TEST(KindsTest, EveryRowReadsAWorkloadThatLeadsBackToIt) {
  const JsonDocument object = Parsed(R"({"spec": {"template": {"spec": {"containers": []}}}})");
  std::set<std::string> ids;
  for (const workloads::WorkloadKind& kind : workloads::kKinds) {
    const v1::Workload workload = Must(FromJson(kind, object.root()));
    EXPECT_EQ(workloads::FindKind(workloads::RefOf(workload)), &kind) << kind.name;
    EXPECT_EQ(workload.group(), kind.Group()) << kind.name;
    EXPECT_TRUE(ids.insert(kind.Id()).second) << kind.name << " needs a qualifier on the bus";
  }
}

TEST(KindsTest, EachKindHasItsOwnCountOfReplicas) {
  const JsonDocument object = Parsed(R"({"status": {"desiredNumberScheduled": 4}, "spec": {
      "replicas": 1, "parallelism": 2, "jobTemplate": {"spec": {"parallelism": 3}},
      "template": {"spec": {"containers": []}}}})");
  EXPECT_EQ(Must(FromJson(workloads::kStatefulSet, object.root())).replicas(), 1);
  EXPECT_EQ(Must(FromJson(workloads::kJob, object.root())).replicas(), 2);
  EXPECT_EQ(Must(FromJson(workloads::kCronJob, object.root())).replicas(), 3);
  EXPECT_EQ(Must(FromJson(workloads::kDaemonSet, object.root())).replicas(), 4);
}

}  // namespace
}  // namespace snug::test
