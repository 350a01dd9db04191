#include "cli/report/pools.h"

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "cli/report/report_formats.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// The node "kept" is the fuller one, and has room for the pod on the node "n".
class PoolsTest : public testing::Test {
 protected:
  PoolsTest() {
    for (const auto& [name, is_kept] : {std::pair("kept", true), std::pair("n", false)}) {
      Add(apis::kNode, absl::Substitute(R"({"metadata": {"name": "$0",
          "annotations": {"karpenter.sh/do-not-disrupt": "$1"}},
          "status": {"allocatable": {"cpu": "4", "memory": "8Gi"}}})",
                                        name, is_kept));
    }
    Add(apis::kPod, R"({"metadata": {"namespace": "other", "name": "filler"},
        "spec": {"nodeName": "kept", "containers": [{"name": "app", "resources": {"requests": {"cpu": "2"}}}]},
        "status": {"phase": "Running"}})");
  }

  void Add(const apis::Kind& kind, const std::string& json) {
    Must(snapshot_.Add(kind, Parsed(json).root()));
  }
  void AddPod(const std::string& owner, const std::string& spec = "",
              const std::string& annotations = "", const std::string& node = "n") {
    Add(apis::kPod, absl::Substitute(R"({"metadata": {"namespace": "shop", "name": "web-$3",
        "labels": {"app": "web"}, "annotations": {$2},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "$0", "name": "web", "controller": true}]},
        "spec": {$1 "nodeName": "$3", "containers": [{"name": "app", "resources": {"requests": {"cpu": "1"}}}]},
        "status": {"phase": "Running"}})",
                                     owner, spec, annotations, node));
  }
  void AddTemplate(const std::string& cpu) {
    Add(workloads::kStatefulSet,
        absl::Substitute(R"({"metadata": {"namespace": "shop", "name": "web"},
        "spec": {"selector": {"matchLabels": {"app": "web"}}, "template": {
          "metadata": {"labels": {"app": "web"}},
          "spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "$0"}}}]}}}})",
                         cpu));
  }

  std::vector<savings::PoolOutlook> Rows() const {
    return cli::PoolRows(survey, snapshot_, {}, kNow);
  }
  std::string Fate() const {
    const savings::NodePool pool = Rows().at(0).now;
    if (!pool.spare.empty()) return "goes";
    for (const savings::Blocker& each : pool.blockers) {
      if (each.node == "n") return each.why;
    }
    return "stays";
  }

  savings::PoolSurvey survey;

 private:
  cli::ClusterSnapshot snapshot_{{}};
};

TEST_F(PoolsTest, APodOfACustomControllerStaysUnlessItIsMarkedSafe) {
  AddPod("StrimziPodSet");
  EXPECT_THAT(Fate(), HasSubstr("does not count on its StrimziPodSet"));
  AddPod("StrimziPodSet", "", R"("cluster-autoscaler.kubernetes.io/safe-to-evict": "true")");
  EXPECT_EQ(Fate(), "goes");
}

TEST_F(PoolsTest, APodWhoseTemplateNamesItsNodeStays) {
  AddPod("StatefulSet");
  EXPECT_EQ(Fate(), "goes");
  Add(workloads::kStatefulSet, R"({"metadata": {"namespace": "shop", "name": "web"},
      "spec": {"template": {"spec": {"nodeName": "n", "containers": [{"name": "app"}]}}}})");
  EXPECT_EQ(Fate(), "its template has a nodeName");
}

TEST_F(PoolsTest, APodMustMeetTheNodeSelectorThatItsTemplateHasNow) {
  AddPod("StatefulSet");
  Add(workloads::kStatefulSet,
      R"({"metadata": {"namespace": "shop", "name": "web"}, "spec": {"template": {
      "spec": {"nodeSelector": {"disk": "ssd"}, "containers": [{"name": "app"}]}}}})");
  EXPECT_THAT(Fate(), HasSubstr("the node selector or affinity of its template"));
}

TEST_F(PoolsTest, NoPodMovesNextToOneThatIsTooLargeToJudge) {
  AddPod("StatefulSet");
  std::string ports = R"({"hostPort": 1})";
  for (int port = 2; port < 3000; ++port) absl::StrAppend(&ports, R"(, {"hostPort": )", port, "}");
  Add(apis::kPod, absl::Substitute(R"({"metadata": {"namespace": "other", "name": "large"},
      "spec": {"nodeName": "kept", "containers": [{"name": "app", "ports": [$0]}]}})",
                                   ports));
  EXPECT_EQ(Fate(), "stays");
}

TEST_F(PoolsTest, ANamespaceWithTooManyLabelsIsStillRead) {
  std::string labels = R"("snug.dev/mode": "recommend")";
  for (int i = 0; i < 2000; ++i)
    absl::StrAppend(&labels, ", \"", std::string(300, 'a'), i, R"(": "")");
  EXPECT_NO_THROW(
      Add(apis::kNamespace,
          absl::Substitute(R"({"metadata": {"name": "shop", "labels": {$0}}})", labels)));
}

TEST_F(PoolsTest, APodNeedsRoomForWhatItsTemplateAsksForNow) {
  AddPod("StatefulSet");
  AddTemplate("2");
  EXPECT_EQ(Fate(), "goes");
  AddTemplate("3");
  EXPECT_EQ(Fate(), "stays");
}

TEST_F(PoolsTest, InAFreezeAPodThatLeavesNoSiblingNeedsRoomForItsTemplatesSize) {
  const std::string original =
      R"("snug.dev/original-resources": "{\"app\": {\"requests\": {\"cpu\": \"3\"}}}")";
  AddTemplate("3");
  AddPod("StatefulSet", "", original);
  Add(apis::kVerticalPodAutoscaler, R"({"metadata": {"namespace": "shop", "name": "web"},
      "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web"},
               "updatePolicy": {"updateMode": "InPlace"}},
      "status": {"recommendation": {"containerRecommendations": [
          {"containerName": "app", "target": {"cpu": "1"}}]}}})");
  EXPECT_EQ(Fate(), "goes");
  Add(apis::kNamespace, R"({"metadata": {"name": "shop",
      "annotations": {"snug.dev/frozen-until": "2100-01-01T00:00:00Z"}}})");
  EXPECT_EQ(Fate(), "stays");
  AddPod("StatefulSet", "", original, "kept");
  EXPECT_EQ(Fate(), "goes");
}

TEST_F(PoolsTest, APodUnderTwoBudgetsStays) {
  AddPod("StatefulSet");
  for (const auto& [name, fate] :
       {std::pair("a", "goes"), std::pair("b", "two PodDisruptionBudgets: a and b")}) {
    survey.AddDisruptionBudget(
        Parsed(absl::Substitute(R"({"metadata": {"namespace": "shop", "name": "$0"},
        "spec": {"selector": {}}, "status": {"disruptionsAllowed": 1}})",
                                name))
            .root());
    EXPECT_THAT(Fate(), HasSubstr(fate));
  }
}

TEST_F(PoolsTest, AnEphemeralVolumeMovesOnlyIfAProvisionerWouldMakeAnother) {
  for (const auto& [name, source, fate] :
       {std::tuple("cloud", "csi", "goes"),
        std::tuple("disk", "local", "like that of its claim web-n-disk")}) {
    AddPod("StatefulSet",
           absl::Substitute(R"("volumes": [{"name": "$0", "ephemeral": {}}],)", name));
    survey.AddPersistentVolume(Parsed(absl::Substitute(R"({"status": {"phase": "Bound"},
        "metadata": {"annotations": {"pv.kubernetes.io/provisioned-by": "some"}},
        "spec": {"$1": {}, "claimRef": {"namespace": "shop", "name": "web-n-$0"}}})",
                                                       name, source))
                                   .root());
    EXPECT_THAT(Fate(), HasSubstr(fate));
  }
}

TEST_F(PoolsTest, TheTextHasThePoolsEvenWithoutAWorkload) {
  cli::Report report;
  report.pools = Rows();
  EXPECT_THAT(ReportAsText(report, true, false, cli::Terminal()), StartsWith("NODE POOL"));
}

}  // namespace
}  // namespace snug::test
