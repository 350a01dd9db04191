#include <array>
#include <cmath>
#include <map>
#include <regex>
#include <set>

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <absl/strings/substitute.h>

#include "integration-tests/deployment/checkout.h"

namespace snug::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using Names = std::set<std::string>;

std::string Text(const std::string& path) { return Must(os::ReadFile(Checkout(path))); }

// What the pattern's one group matches.
Names FindAll(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), regex, 1), {}};
}

struct Metric {
  std::string type;
  Names labels;
  Names services;
};

std::map<std::string, Metric> Reference() {
  std::map<std::string, Metric> metrics;
  const std::string page = Text("docs/reference.md");
  for (const absl::string_view line : absl::StrSplit(page, '\n')) {
    if (!absl::StartsWith(line, "| `snug_")) continue;
    const std::vector<std::string> cells = absl::StrSplit(line, '|');
    metrics[*FindAll(cells.at(1), "(snug_\\w+)").begin()] = {
        .type = std::string(absl::StripAsciiWhitespace(cells.at(2))),
        .labels = FindAll(cells.at(1), "[{,](\\w+)"),
        .services = FindAll(cells.at(3), "(\\w+)")};
  }
  return metrics;
}

TEST(ReferenceTest, ListsEveryMetricOfTheSourcesAndNoOther) {
  std::map<std::string, Metric> unseen = Reference();
  const std::map<std::string, Metric> listed = unseen;
  for (const char* folder : {"libs", "services"}) {
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(Checkout(folder))) {
      if (!file.is_regular_file() || absl::EndsWith(file.path().string(), "_test.cc")) continue;
      for (const std::string& name : FindAll(Text(file.path()), R"re("(snug_\w+)",\s+")re")) {
        EXPECT_TRUE(listed.contains(name))
            << file.path() << " has a new metric. Add this row to docs/reference.md:\n| `" << name
            << "{LABEL,...}` | TYPE | SERVICE, ... | MEANING |";
        unseen.erase(name);
      }
    }
  }
  for (const auto& [name, metric] : unseen)
    ADD_FAILURE() << "no source has " << name << "; remove it from docs/reference.md";
}

TEST(AlertsTest, EachHasATestAndARunbookEntryAndUsesRealMetrics) {
  const std::string rules = Text("deploy/alerts/alerts.yaml");
  const Names alerts = FindAll(rules, "alert: (\\w+)");
  EXPECT_EQ(FindAll(Text("deploy/alerts/alerts_test.yaml"), "- alertname: (\\w+)"), alerts);
  EXPECT_EQ(FindAll(Text("docs/monitoring.md"), "### (Snug\\w+)"), alerts);
  const std::map<std::string, Metric> listed = Reference();
  for (const std::string& name : FindAll(rules, "(snug_\\w+?)(?:_bucket)?\\b"))
    EXPECT_TRUE(listed.contains(name)) << name;
}

// The sandbox's Prometheus scrapes the services under the job names that the ServiceMonitor gives.
class MonitoringTest : public ClusterTest {
 protected:
  MonitoringTest() : ClusterTest({.time_scale = 3600}) {
    std::string configuration = "global: {scrape_interval: 1s}\nscrape_configs:\n";
    for (const std::string service : sandbox::kServices) {
      absl::SubstituteAndAppend(
          &configuration,
          "- {job_name: snug-$0, honor_labels: true, static_configs: [{targets: ['$1']}]}\n",
          service, cluster.Flag(service + "-0", "--metrics-address"));
    }
    Must(os::WriteFile(cluster.dir() / "data/prometheus.yaml", configuration));
    Ask("/-/reload", "POST");
  }

  std::string Ask(const std::string& path, const std::string& method = "GET") const {
    const std::string url = cluster.Flag("recommender-0", "--prometheus-url") + path;
    const http::Response response = Must(http::Client().Send({.method = method, .url = url}));
    if (response.status != 200) throw std::runtime_error(response.body);
    return response.body;
  }

  JsonDocument Query(const std::string& expression) const {
    return Parsed(Ask("/api/v1/query?query=" + http::Escape(expression)));
  }

  // Those that are numbers.
  std::vector<double> Values(const std::string& expression) const {
    std::vector<double> values;
    const JsonDocument answer = Query(expression);
    for (const Json series : answer["data"]["result"].Items()) {
      const double value = std::stod(series["value"].Items().at(1).String());
      if (std::isfinite(value)) values.push_back(value);
    }
    return values;
  }

  double Cores(const std::string& figure) const {
    const std::vector<double> values =
        Values(absl::Substitute(R"(snug_capacity_$0{namespace="$1", resource="cpu"})", figure, ns));
    return values.empty() ? NAN : values.at(0);
  }

  // The labels of the reference are all there are, and none of them takes a pod's name.
  void ExpectSeriesAsInTheReference(const std::string& service) const {
    const std::map<std::string, Metric> listed = Reference();
    const std::string text =
        Must(http::Client().Send({.url = cluster.Process(service + "-0").metrics_url})).body;
    for (const std::string& pod : OfPods([](Json pod) { return pod["metadata"]["name"].String(); }))
      EXPECT_THAT(text, testing::Not(HasSubstr(pod)));
    for (const std::string& declared : FindAll(text, "# TYPE (\\w+ \\w+)")) {
      const auto [name, type] = std::pair<std::string, std::string>(absl::StrSplit(declared, ' '));
      SCOPED_TRACE("the row of " + name + " in docs/reference.md");
      ASSERT_TRUE(listed.contains(name));
      const Metric& metric = listed.at(name);
      EXPECT_EQ(metric.type, type);
      EXPECT_THAT(metric.services, testing::Contains(testing::AnyOf("all", service)));
      for (const std::string& labels : FindAll(text, "\n" + name + "(?:_count)?([{ ].*)"))
        EXPECT_EQ(FindAll(labels, "[{,](\\w+)="), metric.labels);
    }
  }
};

TEST_F(MonitoringTest, EveryDashboardQueryReturnsDataAndTheSeriesAreThoseOfTheReference) {
  ASSERT_EVENTUALLY(Values("sum(up{job=~'snug-.*'})"), testing::ElementsAre(5));
  Deploy({.replicas = 2, .usage = "200m/400Mi"});
  Advise("300m/500Mi");
  Apply(RoomyQuota() + Deployment{.name = "idle", .sizes = "500m/1Gi", .usage = "0/0"}.Manifest() +
        Deployment{.name = "fixed", .sizes = "1/1Gi 1/1Gi", .usage = "0/0"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::UnorderedElementsAre("300m/500Mi", "300m/500Mi",
                                                                  "500m/1Gi", "1/1Gi 1/1Gi"));
  // A Guaranteed pod cannot sleep, which makes an obstacle.
  Kubectl({"label", "pods", "--selector=app!=web", "status.zeropod.ctrox.dev/app=SCALED_DOWN"});
  const std::pair<const char*, double> figures[] = {
      {"requested", 1.601}, {"advised", 1.601}, {"used", 0.4}, {"freed", 1.4}};
  for (const auto& figure : figures)
    ASSERT_EVENTUALLY(Cores(figure.first), testing::DoubleNear(figure.second, 1e-9));

  // A Guaranteed pod is held above its advice, and no node is large enough for another.
  const auto advise = [&](const std::string& name, const std::string& target) {
    Kubectl(
        {"patch", "vpa", name, "--subresource=status", "--type=merge", "-p", AdvicePatch(target)});
  };
  Apply(Deployment{.name = "held", .sizes = "1/1Gi 1/1Gi"}.Manifest() +
        Deployment{.name = "short"}.Manifest() +
        Vpa{.name = "held",
            .recommender = "other",
            .container_policy = R"({"containerName": "*", "controlledValues": "RequestsOnly"})"}
            .Manifest() +
        Vpa{.name = "short", .recommender = "other"}.Manifest());
  advise("held", "500m/512Mi");
  advise("short", "1/100Gi");
  ASSERT_EVENTUALLY(Values(R"(sum(snug_capacity_held{resource="cpu"}))"),
                    testing::ElementsAre(0.5));

  int queries = 0;
  for (const fs::directory_entry& file :
       fs::directory_iterator(Build().Share("kustomize/components/monitoring/dashboards"))) {
    const JsonDocument dashboard = Parsed(Text(file.path()));
    for (const Json panel : dashboard["panels"].Items()) {
      for (const Json target : panel["targets"].Items()) {
        Query(absl::StrReplaceAll(target["expr"].Text(), {{"$__rate_interval", "5m"}}));
        // A test is too short for a month's steps.
        const std::string query =
            absl::StrReplaceAll(target["expr"].Text(), {{"[30d:5m]", "[30m:1s]"},
                                                        {" or vector(0)", ""},
                                                        {"$__rate_interval", "5m"},
                                                        {"$namespace", ns}});
        ASSERT_EVENTUALLY(Values(query), testing::Not(IsEmpty())) << ": " << query;
        ++queries;
      }
    }
  }
  EXPECT_GT(queries, 40);
  for (const char* service : sandbox::kServices) ExpectSeriesAsInTheReference(service);

  // Series of a namespace go with its pods.
  const std::array passing{"snug_capacity_requested", "snug_reclaimed"};
  for (const char* metric : passing)
    ASSERT_EVENTUALLY(Values(metric), testing::Not(IsEmpty())) << ": " << metric;
  Kubectl({"delete", "deployments", "--all"});
  for (const char* metric : passing) ASSERT_EVENTUALLY(Values(metric), IsEmpty()) << ": " << metric;
}

}  // namespace
}  // namespace snug::test
