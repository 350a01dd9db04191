#include <csignal>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>
#include <absl/time/clock.h>

#include "integration-tests/past_prometheus.h"
#include "libs/resources/quantity.h"
#include "libs/runtime/cluster_clock.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Ge;
using testing::Gt;
using testing::HasSubstr;
using testing::Le;

constexpr int64_t kMebibyte = 1 << 20;

// In real time: the days of history come from checkpoints and from Prometheus.
sandbox::Options WithSnugsModel(const std::string& prometheus_url = "") {
  sandbox::Options options{
      .flags = {{"recommender", {"--model=snug"}}, {"watcher", {"--usage-interval=1s"}}}};
  if (prometheus_url.empty()) return options;
  for (auto& [service, flags] : options.flags)
    flags.push_back("--prometheus-url=" + prometheus_url);
  return options;
}

int64_t Mebibytes(Json quantity) {
  return Must(Quantity::Parse(quantity.Text())).Units() / kMebibyte;
}
int64_t Millicores(Json quantity) { return Must(Quantity::Parse(quantity.Text())).Millis(); }

// Eight days of about 2 cores, with daily peaks of about 6Gi.
std::string Checkpoint() {
  const absl::Time now = absl::Now();
  return absl::Substitute(
      R"({"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscalerCheckpoint",
      "metadata": {"name": "any"}, "spec": {"vpaObjectName": "web", "containerName": "app"},
      "status": {"version": "v3", "firstSampleStart": "$0", "lastSampleStart": "$1", "totalSamplesCount": 11520,
        "cpuHistogram": {"referenceTimestamp": "$1", "totalWeight": 207.5, "bucketWeights": {"49": 10000}},
        "memoryHistogram": {"referenceTimestamp": "$1", "totalWeight": 2, "bucketWeights": {"71": 10000}}}})",
      FormatSeconds(now - absl::Hours(8 * 24)), FormatSeconds(now));
}

class HistoryTest : public ClusterTest {
 protected:
  explicit HistoryTest(const sandbox::Options& options = WithSnugsModel()) : ClusterTest(options) {}

  JsonDocument History() const {
    return Get("/apis/snug.dev/v1alpha1", "usagehistories/deployment-web");
  }
  template <typename Read>
  auto OfSaved(const Read& read) const {
    return read(History()["spec"]["containers"].Items().at(0));
  }
  int64_t LimitFloor() const {
    return OfSaved([](Json app) { return Mebibytes(app["memoryLimitFloor"]); });
  }
  std::string State() const { return History()["spec"]["state"].String(); }

  std::string Condition(const std::string& type) const {
    return ConditionOf(Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/web"), type);
  }
  void PatchHistory(const std::string& spec) const {
    Kubectl(
        {"patch", "usagehistory/deployment-web", "--type=merge", "-p", R"({"spec":)" + spec + "}"});
  }

  double Metric(const std::string& selector) const {
    return cluster.Metric("recommender-0", selector);
  }
  void AwaitSamples(int count) const {
    const double before = Metric("snug_usage_samples_total");
    ASSERT_EVENTUALLY(Metric("snug_usage_samples_total"), Ge(before + count));
  }

  // Keeps the counters of a later test its own.
  void TearDown() override {
    ClusterTest::TearDown();
    Kubectl({"delete", "vpa", "--all"});
    EXPECT_TRUE(Eventually([&] { return Metric("snug_histories"); }, 0));
  }
};

TEST_F(HistoryTest, AMigrationKeepsWhatVpaLearnedAndACrashChangesNoAdvice) {
  Apply(Checkpoint() + Vpa().Manifest());
  ASSERT_EVENTUALLY(Target(), testing::MatchesRegex("2[0-2]..m/[67]...Mi"));
  const std::string advice = Target();
  EXPECT_EQ(Condition("LowConfidence"), "absent");
  EXPECT_THAT(LimitFloor(), AllOf(Ge(6144 * 1.15), Le(7500)));

  // Only the saved history is left to go by, and the Deployment comes late.
  cluster.Signal("recommender-0", SIGKILL);
  Kubectl({"delete", "vpacheckpoint/any", "vpa/web"});
  Apply(Vpa().Manifest());
  cluster.Start("recommender-0");
  ASSERT_EVENTUALLY(Target(), advice);
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre(advice));
  EXPECT_EQ(Metric(R"(snug_history_loads_total{source="saved"})"), 1);
}

TEST_F(HistoryTest, AtRestNothingIsWrittenAndAHandOverSavesTheNewestSamples) {
  Apply(Checkpoint() + Deployment().Manifest() + Vpa{.mode = "Off"}.Manifest());
  ASSERT_EVENTUALLY(Condition("RecommendationProvided"), "True");
  ASSERT_EVENTUALLY(Condition("NoPodsMatched"), "absent");
  AwaitSamples(2);
  // The turn of an hour may bring new advice.
  const auto rests = [&] {
    const double writes = Metric("snug_writes_total");
    AwaitSamples(3);
    return Metric("snug_writes_total") == writes;
  };
  EXPECT_TRUE(rests() || rests());

  const std::string before = State();
  cluster.Signal("recommender-0", SIGTERM);
  EXPECT_NE(State(), before);
  cluster.Start("recommender-0");
}

TEST_F(HistoryTest, AStopSavesEveryHistoryHoweverLongThatTakes) {
  // More than are saved at a time.
  constexpr int kWorkloads = 20;
  std::string manifests;
  for (int i = 0; i < kWorkloads; ++i) {
    const std::string name = absl::StrCat("web-", i);
    absl::StrAppend(&manifests, Vpa{.name = name, .mode = "Off"}.Manifest(),
                    Deployment{.name = name, .sizes = "10m/16Mi"}.Manifest());
  }
  Kubectl({"create", "-f", "-"}, manifests);
  const auto sampled_after = [&](absl::Time time) {
    const JsonDocument list = Get("/apis/snug.dev/v1alpha1", "usagehistories");
    return std::ranges::count_if(list["items"].Items(), [&](Json history) {
      return ParseTimestamp(history["spec"]["expires"].Text()) > time + absl::Hours(8 * 24);
    });
  };
  ASSERT_EVENTUALLY(sampled_after(absl::UnixEpoch()), kWorkloads);
  const absl::Time all_exist = absl::Now();
  AwaitSamples(5 * kWorkloads);

  // The saves take as long as those of a thousand histories would.
  cluster.Signal("kube-apiserver", SIGSTOP);
  const sandbox::Process recommender = cluster.Process("recommender-0");
  kill(recommender.pid, SIGTERM);
  EXPECT_FALSE(AwaitExit(recommender, absl::Seconds(3)));
  cluster.Signal("kube-apiserver", SIGCONT);
  ASSERT_EVENTUALLY(recommender.IsAlive(), false);
  EXPECT_EQ(sampled_after(all_exist), kWorkloads);
  cluster.Start("recommender-0");
}

TEST_F(HistoryTest, AKillIsSavedAtOnceAndOutlastsItsPod) {
  Apply(Vpa{.mode = "Off",
            .container_policy = R"({"containerName": "*", "maxAllowed": {"memory": "300Mi"}})"}
            .Manifest());
  ASSERT_EVENTUALLY(Condition("NoPodsMatched"), HasSubstr("True"));
  Apply(Deployment{.sizes = "1/300Mi -/300Mi", .usage = "100m/400Mi"}.Manifest());
  ASSERT_EVENTUALLY(Kubectl({"get", "pods", "-o", "json"}), HasSubstr("OOMKilled"));
  Kubectl({"scale", "deployment/web", "--replicas=0"});

  ASSERT_EVENTUALLY(Condition("MaxAllowedTooLow"), HasSubstr("causes OOM kills of app"));
  EXPECT_THAT(Condition("LowConfidence"), HasSubstr("True: Under 24 hours"));
  EXPECT_NE(OfSaved([](Json app) { return app["lastOOMKill"].String(); }), "");
  // Whatever was measured is within the limit, and the kill adds nothing to it.
  EXPECT_LE(LimitFloor(), 352);
}

TEST_F(HistoryTest, ANewerHistoryIsLeftAloneAndTheAdviceHoldsUntilItIsDeleted) {
  Apply(Checkpoint() + Vpa().Manifest());
  ASSERT_EVENTUALLY(Condition("RecommendationProvided"), "True");
  const std::string advice = Target();
  cluster.Signal("recommender-0", SIGTERM);
  Kubectl({"delete", "vpacheckpoint/any"});
  PatchHistory(R"({"format": 2, "expires": "2020-01-01T00:00:00Z"})");
  const std::string newer = History().root().Dump();
  Apply(Deployment().Manifest());
  cluster.Start("recommender-0");

  ASSERT_EVENTUALLY(Condition("HistoryUnreadable"), HasSubstr("spec.format is 2"));
  EXPECT_THAT(EventReasons(), Contains("HistoryUnreadable"));
  AwaitSamples(2);
  EXPECT_EQ(Target(), advice);
  EXPECT_EQ(History().root().Dump(), newer);

  Kubectl({"delete", "usagehistory/deployment-web"});
  ASSERT_EVENTUALLY(Condition("HistoryUnreadable"), "absent");
  EXPECT_THAT(LimitFloor(), AllOf(Ge(460), Le(470)));
}

TEST_F(HistoryTest, ALostHistoryLowersNoLimitAndALateBackupBringsItBack) {
  Apply(Checkpoint() + Vpa{.mode = "Initial"}.Manifest());
  ASSERT_EVENTUALLY(Condition("RecommendationProvided"), "True");
  Apply(Deployment{.sizes = "1/1Gi -/2Gi"}.Manifest());
  ASSERT_EVENTUALLY(Condition("MemoryPeak"), HasSubstr("True: app="));
  const int64_t floor = LimitFloor();
  const std::string backup = History()["spec"].Dump();
  const auto admitted_limit = [&] {
    return Must(Quantity::Parse(Kubectl(
        {"create", "--dry-run=server", "-o", "jsonpath={..limits.memory}", "-f", "-"},
        absl::StrReplaceAll(NewPodOfWeb(),
                            {{R"("requests")", R"("limits": {"memory": "2Gi"}, "requests")"}}))));
  };
  Kubectl({"delete", "vpacheckpoint/any", "usagehistory/deployment-web", "--wait=false"});
  ASSERT_EVENTUALLY(LimitFloor(), floor);

  cluster.Signal("recommender-0", SIGKILL);
  Kubectl({"delete", "usagehistory/deployment-web"});
  cluster.Start("recommender-0");
  ASSERT_EVENTUALLY(LimitFloor(), Le(470));
  ASSERT_EVENTUALLY(Target(), testing::MatchesRegex(".*/...Mi"));
  EXPECT_EQ(admitted_limit().Units(), floor * kMebibyte);

  PatchHistory(backup);
  ASSERT_EVENTUALLY(Condition("LowConfidence"), "absent");
  EXPECT_EQ(LimitFloor(), floor);
}

TEST_F(HistoryTest, TheApiServerStampsEachRenewalWithItsOwnTime) {
  struct NineDaysAhead final : Clock {
    absl::Time Now() const override { return absl::Now() + absl::Hours(9 * 24); }
    Instant Monotonic() const override { return Instant::Now(); }
  };
  const NineDaysAhead wrong;
  const auto renew = [&] {
    Apply(absl::Substitute(R"({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "own"}, "spec": {"renewTime": "$0"}})",
                           FormatMicros(wrong.Now())));
    const JsonDocument lease = Get("/apis/coordination.k8s.io/v1", "leases/own");
    return lease["metadata"]["managedFields"].Items().at(0)["time"].String();
  };
  const std::string first = renew();
  ASSERT_EVENTUALLY(renew(), Gt(first));
  runtime::ClusterClock clock(wrong, cluster.client(), {ns, "own"});
  Must(clock.Check({}));
  EXPECT_LT(absl::AbsDuration(clock.Now() - absl::Now()), runtime::ClusterClock::kTolerance);
}

TEST_F(HistoryTest, OutlastsItsVpaAndGoesWhenItExpires) {
  Apply(Checkpoint() + Vpa().Manifest());
  ASSERT_EVENTUALLY(Condition("RecommendationProvided"), "True");
  Kubectl({"delete", "vpa/web"});
  ASSERT_EVENTUALLY(Metric("snug_histories"), 0);
  EXPECT_GT(ParseTimestamp(History()["spec"]["expires"].Text()), absl::Now() + absl::Hours(191));
  PatchHistory(R"({"expires": "2020-01-01T00:00:00Z"})");
  ASSERT_EVENTUALLY(Kubectl({"get", "usagehistories", "-o", "name"}), "");
}

TEST_F(HistoryTest, ADeletedNamespaceFreesItsHistories) {
  Apply(Deployment().Manifest() + Vpa().Manifest());
  ASSERT_EVENTUALLY(Condition("RecommendationProvided"), "True");
  AwaitSamples(2);
  cluster.Kubectl({"delete", "namespace", ns, "--wait=false"});
  ASSERT_EVENTUALLY(Metric("snug_histories"), 0);
}

// It is both the past and the live source, and is not up at first.
class PrometheusHistoryTest : public HistoryTest {
 protected:
  PrometheusHistoryTest() : HistoryTest(WithSnugsModel(PastUrl())) {}

  void TearDown() override {
    HistoryTest::TearDown();
    cluster.Signal("past", SIGKILL);
    std::filesystem::remove_all(cluster.dir() / "data/past");
  }

  os::Outcome Snug(std::vector<std::string> argv) const {
    argv.insert(argv.begin(),
                os::Path(Build().Program("sandbox")).replace_filename("kubectl-snug"));
    argv.insert(argv.end(), {"--prometheus-url", PastUrl(), "-n", ns});
    return Must(os::Run({.argv = argv}));
  }
  os::Outcome Replay(const std::string& workload) const {
    return Snug({"replay", "--workload", workload, "--days=8"});
  }
};

TEST_F(PrometheusHistoryTest, GivesEightDaysOfPodsLongGoneInSmallQueriesAndThenLiveUsage) {
  Apply(Deployment{.usage = "8/8Gi"}.Manifest() + Vpa{.mode = "Off"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre("1/1Gi"));
  ASSERT_EVENTUALLY(Metric(R"(snug_history_fetches_total{result="error"})"), Ge(1));
  ASSERT_EVENTUALLY(Condition("FetchingHistory"), HasSubstr("True"));

  const std::string pod = FirstPod();
  const absl::Duration day = absl::Hours(24);
  StartPast(cluster, ns,
            {{"web-7d4b9c8f6d-x2x5z", "app", -7 * day, -day, 0.5, 600, 3000},
             {pod, "app", -day, absl::Minutes(20), 0.5, 600},
             {pod, "", -absl::Hours(1), absl::Minutes(20), 7, 7000},
             {"web-api-7d4b9c8f6d-x2x5z", "app", -2 * day, -day, 9, 9000}});
  ASSERT_EVENTUALLY(Condition("FetchingHistory"), "absent");
  EXPECT_EQ(Condition("LowConfidence"), "absent");
  EXPECT_THAT(LimitFloor(), AllOf(Ge(3450), Le(3520)));
  EXPECT_THAT(OfSaved([](Json app) { return app["hoursSampled"].Int(); }), AllOf(Ge(168), Le(171)));

  // The metrics API would have said 8Gi.
  AwaitSamples(2);
  EXPECT_THAT(LimitFloor(), Le(3520));
  EXPECT_THAT(OfSaved([](Json app) { return Millicores(app["target"]["cpu"]); }),
              AllOf(Ge(500), Le(550)));
  const std::string refused =
      R"(prometheus_http_requests_total{code="422",handler="/api/v1/query_range"})";
  EXPECT_THAT(cluster.Metric("past", refused), AllOf(Gt(0), Le(8)));

  const os::Outcome replay = Replay("deploy/web");
  EXPECT_THAT(replay.out, testing::ContainsRegex("CPU reserved / used +1.0.. +1.1.. "))
      << replay.err;
  EXPECT_THAT(Replay("sts/web").err, HasSubstr("no cAdvisor metrics in namespace " + ns));
}

TEST_F(PrometheusHistoryTest, TakesNothingFromAnotherClusterWithTheSameNames) {
  Apply(Deployment().Manifest() + Deployment{.name = "api"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre("1/1Gi", "1/1Gi"));
  const std::vector<std::string> pods =
      OfPods([](Json pod) { return pod["metadata"]["name"].String(); });
  const std::string own =
      absl::Substitute(R"(,cluster="staging",id="/kubepods/pod$0/c0")", PodUids().at(1));
  const absl::Duration hour = absl::Hours(1);
  // Nothing tells which of the two had the pod of "api".
  StartPast(cluster, ns,
            {{pods.at(0), "app", -2 * hour, -hour, 0.1, 300, 0, R"(,cluster="staging")"},
             {pods.at(0), "app", -2 * hour, -hour, 2.3, 5600, 0, R"(,cluster="prod")"},
             {pods.at(1), "app", -30 * hour, hour, 0.1, 300, 0, own},
             {pods.at(1), "app", -30 * hour, hour, 2.3, 5600, 0, R"(,cluster="prod")"}});
  Apply(Vpa{.mode = "Off"}.Manifest() + Vpa{.name = "api", .mode = "Off"}.Manifest());

  const std::string cause = R"(with cluster="prod" and with cluster="staging")";
  const auto api = [&] { return Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/api"); };
  ASSERT_EVENTUALLY(ConditionOf(api(), "FetchingHistory"), HasSubstr(cause));
  EXPECT_EQ(ConditionOf(api(), "RecommendationProvided"), "False");
  ASSERT_EVENTUALLY(OfSaved([](Json app) { return app["hoursSampled"].Int(); }), Ge(30));
  AwaitSamples(2);
  EXPECT_THAT(Target(), testing::MatchesRegex("1..m/3..Mi"));

  const os::Outcome report =
      Snug({"report", "--kubeconfig=" + (cluster.dir() / "kubeconfig").string()});
  EXPECT_THAT(report.out, testing::ContainsRegex("deployment/web .* 1..m/3..Mi "));
  EXPECT_THAT(report.err, AllOf(HasSubstr("no past for deployment/api"), HasSubstr(cause)));
  EXPECT_THAT(Replay("deploy/web").err, HasSubstr(cause));
  const os::Outcome selected =
      Snug({"replay", "--workload=deploy/web", R"(--prometheus-label-matcher=cluster="staging")"});
  EXPECT_EQ(selected.exit_code, 0) << selected.err;
}

}  // namespace
}  // namespace snug::test
