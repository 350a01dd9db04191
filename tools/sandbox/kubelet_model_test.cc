#include "tools/sandbox/kubelet_model.h"

#include "libs/apis/fields.h"
#include "libs/apis/pod.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using nlohmann::json;

// Starts out running at 1/1Gi with a limit of 2Gi, on a node with 16 CPUs of which 10 are taken.
class KubeletModelTest : public testing::Test {
 protected:
  KubeletModelTest() { Resize("1/1Gi -/2Gi"); }

  v1::Pod Pod() const { return Must(apis::PodFromJson(Parsed(object.dump()).root())); }
  v1::Container App() const { return Pod().containers(0); }

  void Step(absl::Duration later = absl::ZeroDuration()) {
    now += later;
    object["status"] = sandbox::StepPod(object, Pod(), demand, node, now).status;
  }

  void Resize(absl::string_view sizes) {
    object["spec"]["containers"][0]["resources"] = apis::WriteRequirements(Sizes(sizes));
    Step();
  }

  std::string ResizeCondition() const {
    for (const json& condition : object["status"]["conditions"]) {
      if (condition.contains("reason")) return condition["reason"];
    }
    return "";
  }

  json object = json::parse(R"({"spec": {"containers": [{"name": "app"}]}})");
  sandbox::Demand demand = {{"app", FromProto(Amounts("100m/500Mi"))}};
  sandbox::NodeRoom node{.allocatable = FromProto(Amounts("16/64Gi")),
                         .used_by_others = FromProto(Amounts("10/0"))};
  absl::Time now = kNow;
};

TEST_F(KubeletModelTest, StartsAPodAndThenLeavesItAlone) {
  EXPECT_EQ(Pod().phase(), v1::POD_PHASE_RUNNING);
  const json started = object;
  Step(absl::Minutes(1));
  EXPECT_EQ(object, started);
}

TEST_F(KubeletModelTest, DefersAResizeUntilThereIsRoomAndRefusesOneThatNeverFits) {
  Resize("17/1Gi -/2Gi");
  EXPECT_EQ(ResizeCondition(), "Infeasible");
  Resize("7/1Gi -/2Gi");
  EXPECT_EQ(ResizeCondition(), "Deferred");
  EXPECT_EQ(Show(App().allocated()), "1/1Gi");
  node.used_by_others.clear();
  Step();
  EXPECT_EQ(ResizeCondition(), "");
  EXPECT_EQ(Show(App().in_force()), "7/1Gi -/2Gi");
  EXPECT_EQ(App().restart_count(), 0);
}

TEST_F(KubeletModelTest, DoesNotLowerAMemoryLimitBelowUse) {
  Resize("1/100Mi -/200Mi");
  EXPECT_EQ(ResizeCondition(), "Error");
  EXPECT_EQ(Show(App().in_force()), "1/1Gi -/2Gi");
}

TEST_F(KubeletModelTest, KillsAContainerAboveItsLimitAndRestartsItTwoSecondsLater) {
  demand = Must(sandbox::WithAnnotation(demand, R"({"app":{"memory":"3Gi"}})"));
  Step(absl::Seconds(2));
  EXPECT_FALSE(Pod().ready());
  EXPECT_FALSE(App().has_oom_kill());
  Step(absl::Seconds(1));
  EXPECT_TRUE(App().has_oom_kill());
  Step(absl::Seconds(1));
  EXPECT_EQ(App().restart_count(), 0);
  Step(absl::Seconds(1));
  EXPECT_EQ(App().restart_count(), 1);
}

TEST_F(KubeletModelTest, UsesThirtyPercentOfTheFirstRequestAndIsThrottledAtTheLimit) {
  EXPECT_EQ(Show(sandbox::DefaultDemand(RunningPod("1/1000Mi")).at("app")), "300m/300Mi");
  Resize("50m/1Gi 50m/2Gi");
  EXPECT_EQ(Show(sandbox::UsageOf(object, Pod(), demand).at("app")), "50m/500Mi");
}

}  // namespace
}  // namespace snug::test
