#include <absl/strings/substitute.h>
#include <nlohmann/json.hpp>

#include "cli/commands/checks.h"
#include "cli/commands/manifest_patch.h"
#include "cli/commands/shortfall.h"
#include "cli/report/report_formats.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kOneCore = R"({"requests": {"cpu": "1", "memory": "1Gi"}})";

class ClusterSnapshotTest : public testing::Test {
 protected:
  cli::ClusterSnapshot& ClusterSnapshot() {
    if (!snapshot_) snapshot_ = std::make_unique<cli::ClusterSnapshot>(installation);
    return *snapshot_;
  }
  void Add(const apis::Kind& kind, const std::string& json) {
    Must(ClusterSnapshot().Add(kind, Parsed(json).root()));
  }

  void AddPodOf(const std::string& kind, const std::string& name, const std::string& ns = "shop") {
    Add(apis::kPod, absl::Substitute(R"({"metadata": {"namespace": "$0", "name": "p$1",
        "ownerReferences": [{"kind": "$2", "name": $3, "controller": true}]},
        "spec": {"containers": [{"name": "app", "resources": $4}]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})",
                                     ns, ++pods_, kind, nlohmann::json(name).dump(), kOneCore));
  }
  void AddCronJob(const std::string& resources) {
    Add(workloads::kCronJob,
        absl::Substitute(
            R"({"metadata": {"namespace": "shop", "name": "web"}, "spec": {"jobTemplate": {"spec": {
            "template": {"spec": {"containers": [{"name": "app", "resources": $0}]}}}}}})",
            resources));
  }
  void AddHistory(const std::string& kind, bool thin = false) {
    Add(apis::kUsageHistory,
        absl::Substitute(R"({"metadata": {"namespace": "shop", "name": "$0-web"},
        "spec": {"containers": [{"name": "app", "hoursSampled": 100, "thin": $1,
          "target": {"cpu": "250m", "memory": "2Gi"}, "peak": {"cpu": "300m", "memory": "1800Mi"}}]}})",
                         kind, thin));
  }

  cli::Report Report() {
    cli::Report report;
    for (const cli::Workload& workload : ClusterSnapshot().Workloads())
      report.Add(RowFor(workload, ClusterSnapshot(), kNow));
    return report;
  }
  std::string Text() { return ReportAsText(Report(), false, false, cli::Terminal()); }
  std::string Patch() {
    const cli::ManifestPatch patch =
        PatchFor(ClusterSnapshot().Workloads().at(0), ClusterSnapshot(), kNow);
    return ToDocument(patch)["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]
                            ["resources"]
                                .dump();
  }

  cli::Installation installation;

 private:
  std::unique_ptr<cli::ClusterSnapshot> snapshot_;
  int pods_ = 0;
};

TEST_F(ClusterSnapshotTest, BesideAnotherAutoscalerBothSetsOfAdviceAreShown) {
  installation.found = true;
  installation.dry_run = true;
  AddPodOf("Rollout", "web");
  AddPodOf("Rollout", "web");
  Add(apis::kVerticalPodAutoscaler, R"({"metadata": {"namespace": "shop", "name": "theirs"},
      "spec": {"targetRef": {"kind": "Rollout", "name": "web"}, "updatePolicy": {"updateMode": "InPlace"}},
      "status": {"recommendation": {"containerRecommendations": [{"containerName": "app",
        "target": {"cpu": "3", "memory": "3Gi"}, "lowerBound": {"cpu": "2"}}]}}})");
  EXPECT_THAT(Text(), AllOf(ContainsRegex("rollout/web +2 +1/1Gi +- +3/3Gi +- +4/4Gi "),
                            Not(HasSubstr("OTHER"))));
  AddHistory("rollout");
  EXPECT_THAT(
      Text(),
      ContainsRegex("rollout/web +2 +1/1Gi +- +250m/2Gi +3/3Gi +1500m/0 +0/2Gi +4d +DryRun\n"));
}

class MalformedTest : public ClusterSnapshotTest {
 protected:
  MalformedTest() {
    AddPodOf("StatefulSet", "web");
    Add(apis::kVerticalPodAutoscaler, R"({"metadata": {"namespace": "shop", "name": "web"},
        "spec": {"targetRef": {"kind": "StatefulSet", "name": "web"}, "updatePolicy": {"updateMode": "InPlace"}},
        "status": {"recommendation": {"containerRecommendations": [{"containerName": "app",
          "target": {"cpu": "3", "memory": "3Gi"}, "lowerBound": {"cpu": "2"}}]}}})");
  }

  planner::Decision Plan() {
    const auto pod = ClusterSnapshot().Workloads().at(0).pods.at(0);
    return ClusterSnapshot().Plan(*pod, ClusterSnapshot().InputsFor(*pod, std::nullopt), kNow);
  }
};

TEST_F(MalformedTest, AnHpaHoldsEveryResourceAndThePlanSaysWhy) {
  ASSERT_TRUE(Plan().resizes);
  const JsonDocument hpa = Parsed(R"({"metadata": {"namespace": "shop", "name": "web"}, "spec": {
      "scaleTargetRef": {"kind": "StatefulSet", "name": "web"},
      "metrics": [{"resource": {"name": "cpu", "target": {"averageValue": "1e30"}}}]}})");
  EXPECT_THAT(ErrorOf(ClusterSnapshot().Add(apis::kHorizontalPodAutoscaler, hpa.root())),
              HasSubstr("averageValue"));
  EXPECT_FALSE(Plan().resizes);
  EXPECT_THAT(Plan().Explain(), HasSubstr("HorizontalPodAutoscaler web (malformed: spec.metrics"));
}

TEST_F(MalformedTest, AWorkloadWhoseAnnotationsAreLostIsLeftAlone) {
  ASSERT_TRUE(Plan().resizes);
  nlohmann::json object = {{"metadata", {{"namespace", "shop"}, {"name", "web"}}}};
  for (int label = 0; label < 600; ++label)
    object["metadata"]["labels"][absl::StrCat("label-", label)] = std::string(63, 'x');
  EXPECT_THAT(ErrorOf(ClusterSnapshot().Add(*workloads::FindKind("apps", "StatefulSet"),
                                            Parsed(object.dump()).root())),
              HasSubstr("over 32 KiB"));
  EXPECT_FALSE(Plan().resizes);
  EXPECT_THAT(Plan().Explain(), HasSubstr("StatefulSet web is malformed"));
  EXPECT_THAT(Text(), ContainsRegex("statefulset/web .*BadAnnotation"));
}

TEST_F(ClusterSnapshotTest, AMalformedVpaGetsNoPatchForWhatItMayLeaveOut) {
  AddCronJob(kOneCore);
  AddHistory("cronjob");
  const auto patch = [&] {
    return PatchFor(ClusterSnapshot().Workloads().at(0), ClusterSnapshot(), kNow);
  };
  ASSERT_EQ(patch().containers.size(), 1);
  const JsonDocument vpa = Parsed(R"({"kind": "KatalystVerticalPodAutoscaler",
      "metadata": {"namespace": "shop", "name": "own"}, "spec": {"targetRef": {"kind": "CronJob", "name": "web"}},
      "status": {"containerResources": [{"containerName": "app", "requests": {"target": {"cpu": "1e30"}}}]}})");
  ASSERT_FALSE(ClusterSnapshot().Add(apis::kKatalystVpa, vpa.root()).ok());
  EXPECT_THAT(patch().containers, testing::IsEmpty());
  EXPECT_THAT(patch().remarks,
              testing::ElementsAre(ContainsRegex("^Katalyst.* own is malformed: status")));
}

TEST_F(ClusterSnapshotTest, ANamesakeIsAWorkloadOfItsOwn) {
  AddCronJob(kOneCore);
  AddHistory("cronjob");
  Add(apis::kPod, R"({"metadata": {"namespace": "shop", "name": "theirs", "ownerReferences": [
      {"apiVersion": "example.com/v1", "kind": "CronJob", "name": "web", "controller": true}]},
      "spec": {"containers": [{"name": "app"}]}})");
  const std::vector<cli::Workload> found = ClusterSnapshot().Workloads();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].name().ToString(), "cronjob/web");
  EXPECT_THAT(found[0].pods, testing::IsEmpty());
  EXPECT_EQ(found[1].name().ToString(), "cronjob.example.com/web");
  EXPECT_EQ(ClusterSnapshot().view().HistoryOf("shop", found[1].ref), nullptr);

  for (const auto& [typed, built_in] : {std::pair("cj/web", true),
                                        {"cronjobs.batch/web", true},
                                        {"cronjobs.v1.batch/web", true},
                                        {"cronjob.example.com/web", false},
                                        {"cronjobs.v1beta1.example.com/web", false}}) {
    const cli::Name name = Must(cli::ParseName(typed));
    EXPECT_EQ(name.Is(found[0].ref), built_in) << typed;
    EXPECT_EQ(name.Is(found[1].ref), !built_in) << typed;
  }
  EXPECT_EQ(cli::FindKind("cronjobs.example.com"), nullptr);
}

TEST_F(ClusterSnapshotTest, CustomKindsThatDifferOnlyInTheirGroupAreBothFound) {
  for (const char* group : {"argoproj.io", "example.com"}) {
    Add(apis::kPod,
        absl::Substitute(R"({"metadata": {"namespace": "shop", "name": "$0", "ownerReferences": [
        {"apiVersion": "$0/v1", "kind": "Rollout", "name": "web", "controller": true}]},
        "spec": {"containers": [{"name": "app"}]}})",
                         group));
  }
  const std::vector<cli::Workload> found = ClusterSnapshot().Workloads();
  ASSERT_EQ(found.size(), 2);
  EXPECT_TRUE(Must(cli::ParseName("rollout.argoproj.io/web")).Is(found[0].ref));
  EXPECT_TRUE(Must(cli::ParseName("rollout.example.com/web")).Is(found[1].ref));
}

TEST_F(ClusterSnapshotTest, NamesStayTextInEveryFormat) {
  AddPodOf("Custom", "=cmd|' /C calc'!A0,\"x\"");
  AddPodOf("Custom", "</td><script>alert(1)</script>{{cards}}\x1b[2J");
  for (const char* name : {"007", "1e5", "mar-1", "true", "no", "marketing-1"})
    AddPodOf("Custom", name, name);
  const cli::Report report = Report();
  const std::string csv = ReportAsCsv(report);
  for (const char* row : {"\n'007,Custom,'007,", "\n'1e5,", "\n'mar-1,", "\n'true,",
                          "\nmarketing-1,", R"(,"'=cmd|' /C calc'!A0,""x""",)"})
    EXPECT_THAT(csv, HasSubstr(row));
  EXPECT_THAT(ReportAsHtml(report),
              AllOf(HasSubstr("&lt;/td&gt;&lt;script&gt;alert(1)&lt;/script&gt;{{cards}}"),
                    Not(HasSubstr("<script>alert"))));
  EXPECT_THAT(cli::ToYaml(ReportAsDocument(report)),
              AllOf(HasSubstr("name: \"007\"\n"), HasSubstr("name: \"1e5\"\n"),
                    HasSubstr("name: \"no\"\n")));
  EXPECT_THAT(Text(), Not(HasSubstr("\x1b")));
}

TEST_F(ClusterSnapshotTest, ThePageLoadsNothingAndHasNoPlaceholderLeft) {
  EXPECT_THAT(ReportAsHtml(Report()), HasSubstr("0 workloads"));
  AddPodOf("Rollout", "web");
  EXPECT_THAT(ReportAsHtml(Report()), Not(ContainsRegex("src=|href=|url[(]|@import|[{][{]|nan%")));
}

TEST_F(ClusterSnapshotTest, APatchOnlyGrowsWhileHistoryIsThin) {
  AddCronJob(kOneCore);
  AddHistory("cronjob", /*thin=*/true);
  EXPECT_EQ(Patch(), R"({"requests":{"memory":"2Gi"}})");
  AddHistory("cronjob");
  EXPECT_EQ(Patch(), R"({"requests":{"cpu":"250m","memory":"2Gi"}})");
}

TEST_F(ClusterSnapshotTest, ACronJobBetweenItsRunsSaysThatItsHistoryIsThin) {
  AddCronJob(kOneCore);
  AddHistory("cronjob", /*thin=*/true);
  EXPECT_THAT(Text(), HasSubstr("LowConfidence"));
  AddHistory("cronjob");
  EXPECT_THAT(Text(), Not(HasSubstr("LowConfidence")));
}

TEST_F(ClusterSnapshotTest, ATemplateFallsShortOfThePeakAndNotOfTheMargin) {
  AddHistory("cronjob");
  AddCronJob(R"({"requests": {"cpu": "240m", "memory": "1700Mi"}})");
  EXPECT_THAT(ShortfallsOf(ClusterSnapshot().Workloads().at(0), ClusterSnapshot()),
              testing::IsEmpty());
  AddCronJob(R"({"limits": {"memory": "1700Mi"}})");
  const std::vector<cli::Shortfall> found =
      ShortfallsOf(ClusterSnapshot().Workloads().at(0), ClusterSnapshot());
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].need, Q("250m"));
  EXPECT_TRUE(found[1].of_limit);
  EXPECT_EQ(found[1].need, Q("1800Mi"));
}

TEST(AmountsTest, AreShownInTheUnitsOfManifests) {
  for (const auto& [given, shown] : {std::pair("0/0", "0/0"),
                                     {"1m/1Ki", "1m/1Ki"},
                                     {"1250m/1536Mi", "1250m/1536Mi"},
                                     {"2/511772986", "2/488Mi"},
                                     {"12340m/49357Mi", "12.3/48.2Gi"},
                                     {"4000/3Ti", "4000/3Ti"}})
    EXPECT_EQ(cli::Show(cli::Amounts::Of(Amounts(given))), shown);
}

TEST(ChecksTest, AReplicaThatRenewsItsLeaseIsUpWhateverThisClockSays) {
  cli::Installation earlier;
  earlier.found = true;
  earlier.replicas.push_back({.service = "watcher", .renewed = kNow - absl::Hours(1)});
  cli::Installation later = earlier;
  EXPECT_EQ(CheckServices(later, earlier, kNow).front().verdict, cli::Verdict::kFailed);
  later.replicas.front().renewed += absl::Seconds(5);
  EXPECT_EQ(CheckServices(later, earlier, kNow).front().verdict, cli::Verdict::kOk);
}

TEST(ChecksTest, OlderClustersAndOtherAutoscalersGetACure) {
  cli::Installation installation;
  installation.state.resizes = false;
  EXPECT_THAT(CheckResize(installation).cure, HasSubstr("1.33"));
  const auto rival = cli::RivalIn(
      "MutatingWebhookConfiguration",
      Parsed(R"({"metadata": {"name": "theirs"}, "webhooks": [{"name": "vpa.k8s.io"}]})").root());
  EXPECT_EQ(CheckRivals({rival.value()}, absl::OkStatus(), installation).verdict,
            cli::Verdict::kFailed);
  installation.dry_run = true;
  EXPECT_EQ(CheckRivals({rival.value()}, absl::OkStatus(), installation).verdict,
            cli::Verdict::kOk);
}

}  // namespace
}  // namespace snug::test
