#include <csignal>

#include <absl/strings/substitute.h>

#include "integration-tests/cli/plugin_test.h"
#include "libs/resources/quantity.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::Not;

double Number(Json value) { return std::stod(value.Dump()); }

class SavingsTest : public PluginTest {
 protected:
  SavingsTest() : PluginTest({.time_scale = 3600, .flags = {{"recommender", {"--model=snug"}}}}) {}

  // Each test needs the nodes for itself.
  void TearDown() override {
    PluginTest::TearDown();
    Kubectl({"delete", "deployments,pods", "--all"});
  }

  JsonDocument Report() const {
    return Parsed(
        Snug({"report", "-o=json", "--cpu-price=0.03", "--memory-price=0.004", "--group-by=team"}));
  }
  double Total(const std::string& figure, const std::string& unit = "cores") const {
    return Number(Report()["total"][figure][unit]);
  }
  double Gauge(const std::string& name, const std::string& more = "") const {
    return cluster.Metric(
        "scaler",
        absl::Substitute(R"(snug_capacity_$0{namespace="$1",resource="cpu"$2})", name, ns, more));
  }
  // Read from the pods, and not from the report.
  double Requested(const std::string& resource) const {
    double sum = 0;
    const JsonDocument pods = Get("/api/v1", "pods");
    for (const Json pod : pods["items"].Items()) {
      for (const Json status : pod["status"]["containerStatuses"].Items())
        sum += Must(Quantity::Parse(status["resources"]["requests"][resource].Text())).ToDouble();
    }
    return sum;
  }
};

TEST_F(SavingsTest, RequestsFallByWhatTheReportPromisedAndItThenShowsThatAsRealised) {
  Apply(Deployment{.replicas = 3, .sizes = "2/4Gi -/6Gi"}.Manifest() +
        Deployment{.name = "guaranteed", .replicas = 2, .sizes = "2/4Gi 2/4Gi"}.Manifest() +
        Deployment{.name = "short", .sizes = "100m/256Mi", .usage = "900m/1Gi"}.Manifest() +
        Deployment{.name = "paused", .sizes = "3/3Gi"}.Manifest() +
        Deployment{.name = "scaled", .replicas = 2, .sizes = "2/2Gi"}.Manifest() +
        Hpa{.name = "scaled", .min_replicas = 2}.Manifest());
  Kubectl({"annotate", "deployment/paused", "snug.dev/paused=true"});
  Kubectl({"label", "deployment/web", "deployment/short", "team=front"});
  Enrol("recommend");
  ASSERT_EVENTUALLY(Snug({"report", "-o=yaml"}),
                    AllOf(Not(HasSubstr("thin: true")), Not(HasSubstr("historyHours: ~")),
                          HasSubstr("reason: Paused")));
  const JsonDocument before = Report();
  const auto promised = [&](const char* unit) {
    return Number(before["total"]["freed"][unit]) - Number(before["total"]["growth"][unit]);
  };
  ASSERT_GT(promised("cores"), 5);
  EXPECT_EQ(Number(before["total"]["realised"]["cores"]), 0);
  EXPECT_THAT(Snug({"report"}),
              AllOf(ContainsRegex("\nOwnLimit +3[0-9]+m/[^\n]*snug.dev/qos=burstable"),
                    ContainsRegex("\nPaused [^\n]*kubectl snug resume"),
                    ContainsRegex("\nOwnedElsewhere [^\n]*AverageValue")));
  EXPECT_EQ(before["groups"].Items().at(1)["name"].Text(), "front");
  EXPECT_EQ(before["groups"].Items().at(1)["pods"].Int(), 4);
  ASSERT_EVENTUALLY(Gauge("promised"), DoubleNear(promised("cores"), 0.05 * promised("cores")));
  ASSERT_EVENTUALLY(Gauge("held", R"(,reason="OwnLimit")"), Gt(3));

  const double cores = Requested("cpu");
  const double bytes = Requested("memory");
  Enrol("in-place");
  ASSERT_EVENTUALLY(
      Total("freed") + Total("growth") + Total("freed", "bytes") + Total("growth", "bytes"), 0);
  EXPECT_THAT(cores - Requested("cpu"), DoubleNear(promised("cores"), 0.05 * promised("cores")));
  EXPECT_THAT(bytes - Requested("memory"), DoubleNear(promised("bytes"), 0.05 * promised("bytes")));
  const double money = Number(before["total"]["savedPerMonth"]);
  EXPECT_THAT(Number(Report()["total"]["realisedPerMonth"]), DoubleNear(money, 0.05 * money));
  ASSERT_EVENTUALLY(Gauge("freed") - Total("realised"), DoubleNear(0, 1e-3));
  EXPECT_THAT(
      Snug({"explain", "deploy/scaled"}),
      AllOf(ContainsRegex("Evidence +app: cpu peaked at 2..m in the hour up to 2"),
            ContainsRegex("HorizontalPodAutoscaler scaled adds a pod above cpu 2..m, which is 50%"),
            HasSubstr("no OOM kill or throttling")));
  Kubectl({"label", "deployment/paused", "snug.dev/mode=off"});
  ASSERT_EVENTUALLY(Vpas(), testing::SizeIs(4));
  Snug({"resume", "deployment/paused"});
  ASSERT_EVENTUALLY(Snug({"report"}), ContainsRegex("Still to come +0 +0\n(.*\n)*OptedOut "));
  ASSERT_EVENTUALLY(Gauge("held", R"(,reason="OptedOut")"), Gt(2));
  EXPECT_THAT(Snug({"report", "-o=html"}), ContainsRegex(R"(data-of="CPU" data-use="[0-9]+ 0\.2)"));
}

TEST_F(SavingsTest, SavingsAndHistoryOutlastPodsEventsAndTheScalerAndCostNoWriteAtRest) {
  Deploy({.replicas = 2});
  Advise("250m/1Gi");
  ASSERT_EVENTUALLY(
      Snug({"history", "deploy/web"}),
      ContainsRegex(
          "Z +deployment/web +2 +Advised +InForce +app: from cpu 1, memory 1Gi to cpu 250m"));
  ASSERT_EVENTUALLY(Total("realisedLast30Days", "coreHours"), Gt(0));
  const double saved = Total("realisedLast30Days", "coreHours");

  cluster.Signal("scaler-0", SIGKILL);
  Kubectl({"scale", "deployment/web", "--replicas=0"});
  ASSERT_EVENTUALLY(Sizes(), testing::IsEmpty());
  Kubectl({"delete", "events", "--all"});
  cluster.Start("scaler-0");
  EXPECT_THAT(Snug({"history"}), HasSubstr("Advised"));
  const auto logged_pods = [&] {
    return Kubectl({"get", "sizinglogs", "-o=jsonpath={.items[0].spec.sizes[-1].pods}"});
  };
  ASSERT_EVENTUALLY(logged_pods(), "0");
  EXPECT_GE(Total("realisedLast30Days", "coreHours"), saved);

  Kubectl({"set", "env", "deployment/web", "RELEASE=2"});
  Kubectl({"scale", "deployment/web", "--replicas=1"});
  ASSERT_EVENTUALLY(Snug({"history"}),
                    ContainsRegex("Advised[^\n]*\n[^\n]* 1 +SizedAtCreation +Created"));
  ASSERT_EVENTUALLY(logged_pods(), "1");
  EXPECT_EQ(Total("realised"), 0.75);
  // Each of the scaler's rounds over its pods stands for ten minutes.
  const auto version = [&] {
    return Kubectl({"get", "sizinglogs", "-o=jsonpath={.items[*].metadata.resourceVersion}"});
  };
  const std::string at_rest = version();
  const auto plans = NewPlans("NearAdvice");
  ASSERT_EVENTUALLY(plans(), Gt(30));
  EXPECT_EQ(version(), at_rest);

  // What an earlier scaler left open is followed up, and a log that is deleted comes back.
  Kubectl({"patch", "sizinglog/deployment-web", "--type=json", "-p",
           R"([{"op": "replace", "path": "/spec/changes/0/result", "value": "Deferred"}])"});
  ASSERT_EVENTUALLY(Snug({"history"}), ContainsRegex("Advised +PodGone"));
  Kubectl({"delete", "sizinglog/deployment-web"});
  ASSERT_EVENTUALLY(logged_pods(), "1");

  Kubectl({"delete", "deployment/web"});
  ASSERT_EVENTUALLY(version(), "");
}

TEST_F(SavingsTest, APodOnAFullNodeIsStarvedInTheReportAndTheMetrics) {
  const std::string on_one_node = R"({"nodeSelector": {"kubernetes.io/hostname": "simulated-0"}})";
  Deploy({.sizes = "1/1490Mi", .usage = "200m/3300Mi", .pod_spec = on_one_node});
  Apply(Deployment{.name = "filler", .sizes = "1/62Gi", .pod_spec = on_one_node}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/62Gi", "1/1490Mi"));
  Advise("1/3978Mi");
  ASSERT_EVENTUALLY(Snug({"report"}),
                    AllOf(ContainsRegex("deployment/web +1 +1/2Gi [^\n]* 0/1930Mi "),
                          ContainsRegex("/deployment/web +1 +NodeFull: ")));
  ASSERT_EVENTUALLY(cluster.Metric("scaler", R"(snug_capacity_starved_pods{reason="NodeFull"})"),
                    1);
  EXPECT_EQ(cluster.Metric("scaler", "snug_starved_pods"), 1);

  Apply(
      R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "bare"}, "spec": {"nodeName": "simulated-1",
      "terminationGracePeriodSeconds": 0, "containers": [{"name": "app", "image": "none"}]}})");
  ASSERT_EVENTUALLY(
      Succeeded(SnugAnywhere({"report", "-A"})),
      AllOf(ContainsRegex("16cpu-64gi +3 +[^\n]* 1 +1 +memory +1\n"),
            ContainsRegex("simulated-1 +" + ns + "/bare +no controller would replace it")));
}

TEST_F(SavingsTest, TheReportAndTheMetricsPromiseSnugsAdviceBesideAnothersAndWithoutAVpa) {
  Deploy({.sizes = "6/1Gi"}, "Off");
  Advise("5/1Gi");
  ASSERT_EVENTUALLY(Gauge("promised"), 1);
  const auto both = [&] { return std::vector{Total("freed"), Gauge("promised")}; };
  Apply(R"({"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler",
      "metadata": {"name": "younger"}, "spec": {"updatePolicy": {"updateMode": "Off"},
        "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}})");
  ASSERT_EVENTUALLY(both(), testing::Each(DoubleNear(5.75, 0.05)));
  Kubectl({"delete", "vpa", "--all"});
  Kubectl({"scale", "deployment/web", "--replicas=2"});
  ASSERT_EVENTUALLY(both(), testing::Each(DoubleNear(11.5, 0.1)));
}

TEST_F(SavingsTest, NeitherTheReportNorTheMetricsPromiseAnEvictionThatIsNotAllowed) {
  Deploy({.sizes = "2/1Gi"}, "Recreate");
  Advise("250m/1Gi");
  ASSERT_EVENTUALLY(Gauge("held", R"(,reason="CannotEvict")"), 1.75);
  EXPECT_EQ(Gauge("promised"), 0);
  EXPECT_EQ(Total("freed"), 0);
}

}  // namespace
}  // namespace snug::test
