#include <atomic>
#include <thread>

#include <absl/strings/match.h>

#include "integration-tests/past_prometheus.h"
#include "libs/http/server.h"
#include "libs/promql/namespace_access.h"
#include "libs/promql/present_usage.h"
#include "libs/promql/testing/cluster_builder.h"
#include "services/recommender/history/backfill.h"

// The queries themselves, against real servers that hold two clusters. No Kubernetes runs.
namespace snug::test {
namespace {

using absl::Hours;
using absl::Minutes;
using testing::HasSubstr;
using workloads::Ref;

constexpr const char* kPod = "web-7d4b9c8f6d-x2x5z";
constexpr double kMebibyte = 1 << 20;

std::string From(const char* cluster, const char* node, char uid, const char* more = "") {
  return absl::Substitute(R"(,cluster="$0",node="$1",id="$2"$3)", cluster, node, CgroupOf(uid),
                          more);
}

std::string Usage() {
  const auto running = [](const char* pod, double cores, int64_t mebibytes, std::string labels) {
    return Scraped{pod, "app", -Minutes(20), Minutes(20), cores, mebibytes, 0, std::move(labels)};
  };
  const auto gone = [](std::string pod, int64_t mebibytes, std::string labels) {
    return Scraped{std::move(pod), "app", -Hours(9), -Hours(8), 1, mebibytes, 0, std::move(labels)};
  };
  std::vector<Scraped> all = {
      running(kPod, 0.1, 300, From("staging", "a", '1', R"(,job="one",replica="0")")),
      running(kPod, 0.1, 300, From("staging", "a", '1', R"(,job="one",replica="1")")),
      running(kPod, 0.1, 300, From("staging", "a", '1', R"(,job="two")")),
      running(kPod, 2.3, 5600, From("prod", "p", '9')),
      // Two pods have each of these names, and only a node tells the first two apart.
      running("cache-0", 1, 700, From("staging", "z", '8')),
      running("cache-0", 1, 100, From("staging", "b", '2')),
      running("queue-0", 1, 800, From("staging", "b", '3')),
      running("queue-0", 1, 100, From("staging", "b", '4')),
      gone("web-555555-bbbbb", 400, From("staging", "gone", '5')),
      gone("web-555555-ccccc", 9000, From("prod", "p", '9')),
      gone("web-bcdfbc-ddddd", 8000, From("staging", "b", '6')),
      gone("web-49546788-fffff", 7000, From("staging", "b", '7')),
      gone("db-49546788-fffff", 7000, From("staging", "b", '7')),
      gone("nightly-29540160-bbbbb", 500, From("staging", "gone", '5')),
      gone("api-555555-bbbbb", 9000, From("prod", "p", '9'))};
  // More samples than either server takes in one query.
  for (int run = 1; run <= 46; ++run) {
    all.push_back({absl::StrCat("report-", 29540000 + run, "-bbbbb"), "app",
                   -Minutes((30 * run) + 29), -Minutes(30 * run), 1, 100 + run, 0,
                   From("staging", "b", '6')});
  }
  return OpenMetrics("shop", all);
}

std::string Others() {
  const auto series = [](const std::string& name, double first, double per_minute = 0) {
    return Rising(name, -Minutes(20), Minutes(20), first, per_minute);
  };
  const auto of_pod = [](const char* metric, const std::string& labels) {
    return absl::Substitute(R"($0{namespace="shop",pod="$1",container="app"$2})", metric, kPod,
                            labels);
  };
  const std::string own = From("staging", "a", '1');
  const std::string other = From("prod", "p", '9');
  return absl::StrCat(
      series(of_pod("container_cpu_cfs_periods_total", own), 0, 600),
      series(of_pod("container_cpu_cfs_periods_total", other), 0, 600),
      series(of_pod("container_cpu_cfs_throttled_periods_total", own), 0, 150),
      series(of_pod("container_cpu_cfs_throttled_periods_total", other), 0, 540),
      series(of_pod("container_oom_events_total", own), 0),
      series(of_pod("container_oom_events_total", other), 0, 1),
      Rising(R"(kube_pod_owner{namespace="shop",pod="web-49546788-fffff",cluster="staging",)"
             R"(owner_kind="Job",owner_name="web-49546788"})",
             -Hours(9), -Hours(8), 1, 0),
      series(R"(container_memory_working_set_bytes{cluster="old",pod_name="web"})", 1),
      series(R"(load{namespace="shop"})", 75), series(R"(load{namespace="bank",card="1"})", 5000),
      series(R"(load{namespace="bank",card="2"})", 5000), series(R"(load{edge="1"})", 9000));
}

// Runs until it is destroyed.
class Server {
 public:
  explicit Server(const std::string& program) {
    const std::string samples = Others() + Usage();
    std::filesystem::create_directory(folder_.path() / "logs");
    Must(processes_.Reset());
    if (program == "prometheus") {
      Must(processes_.Start(PastPrometheus(folder_.path(), address_, samples)));
    } else {
      Must(processes_.Start(
          {.name = program,
           .command = {.argv = {Must(Build().FindTool(program)), "-httpListenAddr=" + address_,
                                "-search.maxSamplesPerQuery=1000",
                                "-storageDataPath=" + (folder_.path() / "data").string()}}}));
      EXPECT_TRUE(Eventually([&] { return Post("/api/v1/import/prometheus", samples); }, 204));
    }
    // VictoriaMetrics takes a moment to index all that it has accepted.
    const auto client = Must(promql::Client::Create({.url = url()}));
    const auto indexed = [&] {
      Post("/internal/force_flush", "");
      return Must(client->Series(R"({pod=~"report-.*"})", absl::Now() - Hours(48), absl::Now(), {}))
          .size();
    };
    EXPECT_TRUE(Eventually(indexed, 2 * 46));
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { processes_.StopAll().IgnoreError(); }

  std::string url() const { return "http://" + address_; }

 private:
  int Post(const std::string& path, const std::string& body) const {
    return Must(http::Client().Send({.method = "POST", .url = url() + path, .body = body})).status;
  }

  const os::TemporaryFolder folder_ = Must(os::TemporaryFolder::Create("snug-prometheus"));
  sandbox::Ports ports_;
  const std::string address_ = absl::StrCat("127.0.0.1:", ports_.Reserve());
  const sandbox::ProcessTable processes_{folder_.path()};
};

class PrometheusTest : public testing::TestWithParam<std::string> {
 public:
  static void TearDownTestSuite() { servers.clear(); }

 protected:
  static std::string Url() {
    return servers.try_emplace(GetParam(), GetParam()).first->second.url();
  }

  void Select(const std::string& matcher) {
    client = Must(promql::Client::Create({.url = Url(), .matchers = {matcher}}));
  }

  absl::StatusOr<forecast::Recording> Past(const std::string& kind, const std::string& name) const {
    promql::KnownCluster known = cluster;
    if (name != "web") known.pods.clear();
    return promql::PastUsage(*client, Minutes(5), absl::ZeroDuration())
        .ReadAll({"shop", kind, name}, known, now - Hours(25), now);
  }

  static std::set<double> Mebibytes(const forecast::Recording& past) {
    std::set<double> all;
    for (const forecast::Sample& sample : past.at("app")) {
      if (sample.bytes) all.insert(sample.bytes.value() / kMebibyte);
    }
    return all;
  }

  promql::Client::Result Factor(const std::string& query) const {
    const std::string confined = Must(promql::NamespaceAccess().Confine("shop", query, ""));
    return client->Range({confined, now - Minutes(5), now, Minutes(5)}, {});
  }

  static inline std::map<std::string, Server> servers;
  std::unique_ptr<promql::Client> client = Must(promql::Client::Create({.url = Url()}));
  const absl::Time now = absl::Now();
  promql::KnownCluster cluster =
      ClusterBuilder()
          .Workload(Ref("Deployment", "web"))
          .Workload(Ref("ReplicaSet", "web-7d4b9c8f6d"), Ref("Deployment", "web"))
          .Workload(Ref("DaemonSet", "web-bcdfbc"))
          .Workload(Ref("CronJob", "web"))
          .Workload(Ref("CronJob", "db"))
          .Pod(kPod, '1', Ref("ReplicaSet", "web-7d4b9c8f6d"))
          .Build();
  const promql::AskCluster ask_cluster = [this](const auto& /*nodes*/) { return cluster; };
};

INSTANTIATE_TEST_SUITE_P(Servers, PrometheusTest,
                         testing::Values("prometheus", "victoria-metrics"));

TEST_P(PrometheusTest, ThePastIsOfThisWorkloadInThisCluster) {
  const forecast::Recording past = Must(Past("Deployment", "web"));
  EXPECT_THAT(Mebibytes(past), testing::ElementsAre(300, 400));
  EXPECT_NEAR(past.at("app").back().cores.value(), 0.1, 0.001);
}

TEST_P(PrometheusTest, AWorkloadWithNoPodOrNodeLeftGoesByTheLabelsOfTheOtherNodes) {
  // Until "z" is known to be one of them, it may be of another cluster with the same labels.
  EXPECT_THAT(ErrorOf(Past("CronJob", "nightly")), HasSubstr("cannot tell"));
  auto nodes = std::make_shared<promql::NodeNames>(*cluster.nodes);
  v1::ObjectMeta node;
  node.set_name("z");
  nodes->Add(node);
  cluster.nodes = nodes;
  EXPECT_THAT(Mebibytes(Must(Past("CronJob", "nightly"))), testing::ElementsAre(500));
  EXPECT_THAT(Must(Past("Deployment", "api")), testing::IsEmpty());
}

TEST_P(PrometheusTest, APastThatMayBeAnothersIsRefusedWithTheCause) {
  EXPECT_THAT(ErrorOf(Past("Deployment", "db")), HasSubstr("both Deployment db and CronJob db"));
  EXPECT_THAT(ErrorOf(Past("StatefulSet", "cache")), HasSubstr("from node z"));
  EXPECT_THAT(Must(Past("Deployment", "new")), testing::IsEmpty());
  Select(R"(cluster="old")");
  EXPECT_THAT(ErrorOf(Past("Deployment", "web")), HasSubstr("lack the labels"));
  Select(R"(cluster="stagin")");
  EXPECT_THAT(ErrorOf(Past("Deployment", "web")), HasSubstr("passes --prometheus-label-matcher"));
}

TEST_P(PrometheusTest, WithoutKubernetesAMatcherChoosesTheCluster) {
  cluster = {};
  EXPECT_THAT(ErrorOf(Past("Deployment", "web")),
              HasSubstr(R"(with cluster="prod" and with cluster="staging")"));
  Select(R"(cluster="prod")");
  EXPECT_THAT(Mebibytes(Must(Past("Deployment", "web"))), testing::ElementsAre(5600, 9000));
}

TEST_P(PrometheusTest, AQueryOfTooManySamplesIsSplit) {
  const auto whole = client->Range(
      {R"(container_memory_working_set_bytes{pod=~"report-.*"})", now - Hours(24), now, Minutes(1)},
      {});
  EXPECT_TRUE(absl::IsResourceExhausted(whole.status())) << whole.status();
  EXPECT_EQ(Mebibytes(Must(Past("CronJob", "report"))).size(), 46);
}

TEST_P(PrometheusTest, ThePresentIsOfThisClusterAndHasTheTimeOfItsSample) {
  const auto usage = Must(promql::PresentUsage(*client, ask_cluster, now, {}));
  const v1::PodUsage& pod = usage.values.at({"shop", kPod});
  EXPECT_EQ(pod.containers(0).cpu_millicores(), 100);
  EXPECT_EQ(pod.containers(0).memory_bytes(), 300 << 20);
  EXPECT_EQ(pod.sampled_unix_millis() % 60'000, 0);
  EXPECT_GT(absl::FromUnixMillis(pod.sampled_unix_millis()), now - Minutes(2));
  EXPECT_EQ(usage.values.at({"shop", "cache-0"}).containers(0).memory_bytes(), 100 << 20);
  EXPECT_FALSE(usage.values.contains({"shop", "queue-0"}));
  EXPECT_THAT(usage.left_out, HasSubstr("two pods named shop/queue-0"));

  Select(R"(cluster="prod")");
  EXPECT_THAT(ErrorOf(promql::PresentUsage(*client, ask_cluster, now, {})),
              HasSubstr("node p, which is not in this cluster"));
}

TEST_P(PrometheusTest, HarmIsOfThisCluster) {
  const auto harm = Must(promql::PresentHarm(*client, ask_cluster, now, Minutes(3), {}));
  const v1::ContainerUsage& app = harm.values.at({{"shop", kPod}, "app"});
  EXPECT_NEAR(app.throttled_share(), 0.25, 0.001);
  EXPECT_FALSE(app.oom_event());

  // As production sees it, with no list of nodes.
  cluster = ClusterBuilder().Pod(kPod, '9').Build();
  cluster.nodes = std::make_shared<promql::NodeNames>();
  const auto other = Must(promql::PresentHarm(*client, ask_cluster, now, Minutes(3), {}));
  EXPECT_TRUE(other.values.at({{"shop", kPod}, "app"}).oom_event());
}

TEST_P(PrometheusTest, AFactorsQuerySeesOnlyItsNamespace) {
  for (const char* query : {
           "load",
           "max(load) # {namespace=\"shop\"}",
           "vector(0) # \r + on () load",
           "vector(0) # \n + on () max(load)",
           R"(load{namespace="bank"} or load{namespace=""} or load{namespace=~".*"})",
           R"(max({__name__=~"lo.d"}))",
           R"(load{a!="\\"} or load{a!='"} or load #'} or load{a!=`\`})",
           R"(load{a!="\"} or load{a=\""})",
           R"(label_replace(load, "namespace", "shop", "namespace", ".*"))",
           "max_over_time(max(load offset 1m)[3m:1m])",
           "max_over_time(load[2m] @ end())",
           "vector(1) * on () group_right load",
           "vector(1) * on () group_right (card) (load)",
           "SUM WITHOUT (namespace, card, edge) (-(-load)) OR topk(scalar(count(load)), load)",
       }) {
    const promql::Client::Result result = Factor(query);
    ASSERT_EQ(ErrorOf(result), "") << query;
    EXPECT_EQ(apis::PeakOf(*result), 75) << query;
  }
  // Unconfined, this fails, and the error has the labels of two series.
  const char* many_to_many = "vector(1) * on () load";
  EXPECT_THAT(ErrorOf(client->Range({many_to_many, now - Minutes(5), now, Minutes(5)}, {})),
              HasSubstr("duplicate"));
  EXPECT_EQ(apis::PeakOf(Must(Factor(many_to_many))), 75);
  // Prometheus 3 takes quoted names. A server that does not refuses them.
  EXPECT_THAT(
      apis::PeakOf(
          Factor(R"({"load", "namespace"=~".*"})").value_or(std::vector<apis::PrometheusSeries>())),
      testing::AnyOf(std::nullopt, 75));
}

// Neither of those servers has stores that can be down, so this one answers as Thanos does.
class BackfillTest : public testing::Test {
 protected:
  http::Reply Answer(const http::Incoming& request) {
    if (request.method == "GET") {
      // It serves as the pod's usage and as its kube_pod_owner.
      return {.body = absl::Substitute(R"({"status":"success","data":[
          {"pod":"$0","owner_kind":"ReplicaSet","owner_name":"web-7d4b9c8f6d"}]})",
                                       kPod)};
    }
    const bool range = absl::EndsWith(request.path, "_range");
    if (range) {
      const MutexLock lock(mutex);
      asked.emplace_back(absl::StrContains(request.body, "bank") ? "bank" : "shop");
    }
    return {.body = absl::Substitute(R"({"warnings":[$0],"data":{"resultType":"$1","result":[]}})",
                                     range && store_is_down ? R"("no store")" : "",
                                     range ? "matrix" : "vector")};
  }

  std::shared_ptr<recommender::History> Begin(const std::string& ns, const std::string& kind,
                                              const std::string& name = "web") {
    const auto history = histories.FindOrAdd({.ns = ns, .kind = kind, .name = name});
    history->With([&](recommender::Learner& learner) { learner.Begin(/*fetch_past=*/true, now); });
    return history;
  }

  static std::optional<absl::Time> FetchedSince(recommender::History& history) {
    return history.With(std::mem_fn(&recommender::Learner::FetchedSince));
  }

  std::atomic<bool> store_is_down = false;
  Mutex mutex;
  // The namespace of each query for samples.
  std::vector<std::string> asked ABSL_GUARDED_BY(mutex);
  const std::unique_ptr<http::Server> server = Must(http::Server::Start(
      {.address = {.host = "127.0.0.1"}}, std::bind_front(&BackfillTest::Answer, this)));
  const std::unique_ptr<promql::Client> client =
      Must(promql::Client::Create({.url = absl::StrCat("http://127.0.0.1:", server->port())}));
  const absl::Time now = absl::Now();
  const forecast::Settings settings{};
  Registry registry;
  recommender::Histories histories{settings};
  recommender::Backfill backfill{kSystemClock, registry,  *client,           1000,
                                 Hours(1),     histories, [](const auto&) {}};
};

TEST_F(BackfillTest, ADayThatComesInPartIsAskedForAgain) {
  store_is_down = true;
  const auto history = Begin("shop", "Deployment");
  const std::jthread running(std::bind_front(&recommender::Backfill::Run, &backfill));
  ASSERT_EVENTUALLY(backfill.ProblemOf(history->key()), HasSubstr("answered in part"));
  EXPECT_EQ(FetchedSince(*history), now);
  store_is_down = false;
  ASSERT_EVENTUALLY(FetchedSince(*history), std::nullopt);
  ASSERT_EVENTUALLY(backfill.ProblemOf(history->key()), "");
}

TEST_F(BackfillTest, NamespacesTakeTurnsAndARefusalHoldsUpNobody) {
  const auto refused = Begin("bank", "App", "not a name");
  for (const char* kind : {"B", "C", "D"}) Begin("bank", kind);
  const auto last = Begin("bank", "E");
  Begin("shop", "Deployment");
  const std::jthread running(std::bind_front(&recommender::Backfill::Run, &backfill));
  ASSERT_EVENTUALLY(FetchedSince(*last), std::nullopt);
  EXPECT_THAT(backfill.ProblemOf(refused->key()), HasSubstr("not a Kubernetes name"));
  EXPECT_EQ(FetchedSince(*refused), now);
  const MutexLock lock(mutex);
  EXPECT_EQ(asked.at(0), "shop");
}

}  // namespace
}  // namespace snug::test
