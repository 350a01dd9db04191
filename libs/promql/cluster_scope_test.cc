#include "libs/promql/cluster_scope.h"

#include <absl/strings/str_split.h>

#include "libs/promql/testing/cluster_builder.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

// A series is written "POD LABEL=VALUE ...". `id` is a digit, and "running" marks a recent sample.
// "live" is the live pod, whose id is 1 and whose node is a; so is "db-0", with the id 2.
class ClusterScopeTest : public testing::Test {
 protected:
  promql::Sighting Sighted(const std::string& series) const {
    const std::vector<std::string> words = absl::StrSplit(series, ' ');
    const std::string& pod = words.front();
    apis::PrometheusLabels labels = {
        {"__name__", "m"}, {"namespace", "shop"}, {"pod", pod == "live" ? "web-x2x5z" : pod}};
    for (size_t at = 1; at < words.size(); ++at) {
      const std::pair<std::string, std::string> label = absl::StrSplit(words[at], '=');
      labels[label.first] = label.first == "id" ? CgroupOf(label.second.front()) : label.second;
    }
    return promql::SightingOf(labels, *cluster.nodes, selected, labels.contains("running"));
  }

  // The matchers for a workload's past, or the refusal.
  std::string Scope(const std::vector<std::string>& all) const {
    std::set<promql::Sighting> sightings;
    for (const std::string& series : all) sightings.insert(Sighted(series));
    const auto scope = promql::ScopeOf(sightings, cluster, selected, kNow);
    if (!scope.ok()) return ErrorOf(scope);
    absl::Status unmixed = promql::CheckUnmixed(*scope);
    unmixed.Update(promql::CheckScrapeJobs(*scope, cluster, selected));
    return unmixed.ok() ? scope->matchers : ErrorOf(unmixed);
  }

  promql::KnownCluster cluster = ClusterBuilder().Pod("web-x2x5z", '1').Pod("db-0", '2').Build();
  bool selected = false;
};

TEST_F(ClusterScopeTest, OneClusterNeedsNoMatchersHoweverItIsScraped) {
  const std::vector<std::string> cases[] = {
      {"web-bbbbb"},
      {"live job=a instance=1:1 running", "live job=b instance=a running"},
      {"live cluster=x prometheus_replica=0 running",
       "live cluster=x prometheus_replica=1 running"},
      {"live id=1 twin=0 running", "live id=1 twin=1 running", "web-bbbbb id=5 twin=1"},
      {"live kubernetes_io_hostname=host-a pool=a", "web-bbbbb kubernetes_io_hostname=z pool=z"},
      {"live node=a rack=1", "web-bbbbb node=b rack=2"},
      {"db-0 id=2 node=a running", "db-0 id=7 node=gone"},
      {"live id=1 node=10.0.0.1 running"},
      {"live id=1 cluster=old", "live id=1 cluster=new"},
  };
  for (const auto& series : cases) EXPECT_EQ(Scope(series), "") << series.back();
}

// Each has a live pod, and one whose node has been removed.
TEST_F(ClusterScopeTest, TheCommonInstallationsNeedNoMatchers) {
  const std::string stack =
      " job=kubelet endpoint=https-metrics metrics_path=/metrics/cadvisor "
      "service=kubelet prometheus=monitoring/k8s container=app";
  EXPECT_EQ(Scope({"live id=1 node=a instance=10.0.0.1:10250 image=v2 name=c2 running" + stack,
                   "web-bbbbb id=5 node=z instance=10.0.0.9:10250 image=v1 name=c1" + stack}),
            "");
  // The community's chart copies each node's labels.
  EXPECT_EQ(Scope({"live id=1 instance=a kubernetes_io_hostname=host-a pool=a running "
                   "eks_amazonaws_com_nodegroup=one topology_kubernetes_io_zone=1",
                   "web-bbbbb id=5 instance=z kubernetes_io_hostname=host-z pool=z "
                   "karpenter_k8s_aws_instance_cpu=4 topology_kubernetes_io_zone=2"}),
            "");
  const std::string google = " cluster=x location=eu project_id=p job=kubelet";
  EXPECT_EQ(Scope({"live node=a instance=a:cadvisor running" + google,
                   "web-bbbbb node=z instance=z:cadvisor" + google}),
            "");
}

TEST_F(ClusterScopeTest, LeavesOutAClusterThatCanBeToldApart) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"live id=1 cluster=x", "live id=9 cluster=y"}, R"(cluster="x")"},
      {{"live node=a site=x", "live node=z site=y"}, R"(site="x")"},
      {{"live", "web-bbbbb cluster=y"}, R"(cluster="")"},
      {{"db-0 id=2 node=a env=x running", "db-0 id=9 node=a env=y running"}, R"(env="x")"},
      {{"web-bbbbb node=b k8s.cluster=x", "web-ccccc node=z k8s.cluster=y"},
       R"("k8s.cluster"="x")"},
      {{"live id=1 cluster=old", "live id=1 cluster=new", "live id=9 cluster=y"},
       R"(cluster!="y")"},
  };
  for (const auto& [series, matchers] : cases) EXPECT_EQ(Scope(series), matchers) << series.back();
}

TEST_F(ClusterScopeTest, ASeriesThatAPodExportsUnderCadvisorsNameIsLeftOut) {
  EXPECT_EQ(Scope({"live id=1 node=a running", "exporter team=a running"}), R"(team="")");
}

TEST_F(ClusterScopeTest, RefusesWhatMayBeAnothersAndNamesTheCause) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"live cluster=x", "live cluster=y"}, R"(with cluster="x" and with cluster="y")"},
      {{"db-0 site=x", "db-0 site=y"}, R"(with site="x" and with site="y")"},
      {{"live site=x", "web-bbbbb site=y"}, R"(with site="x" and with site="y")"},
      {{"live node=a", "live node=z"}, "two pods named web-x2x5z"},
      {{"live instance=1:1", "live instance=2:1"}, "two pods named web-x2x5z"},
      {{"live id=1", "web-bbbbb node=z running"}, "node z, which is not in this cluster"},
      {{"db-0 id=2 running", "db-0 id=9 running"}, "another pod named db-0"},
      {{"live id=9"}, "another pod named web-x2x5z"},
      {{"web-bbbbb node=z"}, "none is of a pod or a node"},
      {{"web-bbbbb cluster=y"}, "none is of a pod or a node"},
  };
  for (const auto& [series, cause] : cases) {
    EXPECT_THAT(Scope(series), testing::AllOf(HasSubstr(cause), HasSubstr("label-matcher")))
        << series.back();
  }
}

TEST_F(ClusterScopeTest, AnAdministratorsMatcherIsTrustedUnlessItLetsTwoClustersThrough) {
  selected = true;
  EXPECT_EQ(Scope({"web-bbbbb node=z cluster=x rack=1", "web-ccccc node=y cluster=x rack=2"}), "");
  EXPECT_THAT(Scope({"web-bbbbb cluster=x", "web-ccccc cluster=y"}), HasSubstr("cannot tell"));
}

TEST_F(ClusterScopeTest, WithoutAClusterOnlyOneOriginWillDo) {
  cluster = {};
  EXPECT_EQ(Scope({"web-bbbbb node=z cluster=x running"}), "");
  EXPECT_THAT(Scope({"web-bbbbb env=x", "web-ccccc env=y"}), HasSubstr("cannot tell"));
}

TEST_F(ClusterScopeTest, TheSeriesOfItsNodesVouchForPodsWhoseNodesAreGone) {
  EXPECT_TRUE(promql::NeedWitnesses({Sighted("web-bbbbb node=z")}, cluster));
  EXPECT_FALSE(promql::NeedWitnesses({Sighted("live id=1 node=a")}, cluster));
  EXPECT_EQ(Scope({"web-bbbbb node=z", " node=a running", " node=b running"}), "");
  EXPECT_EQ(Scope({"web-bbbbb node=z cluster=y", " node=a cluster=x running"}), R"(cluster="x")");
  // Both clusters have a node "a".
  EXPECT_THAT(Scope({"web-bbbbb node=a cluster=y", " node=a cluster=x running",
                     " node=a cluster=y running"}),
              HasSubstr("cannot tell"));
}

// Or else one tenant could stop the present usage of all.
TEST_F(ClusterScopeTest, OnePodWithAnothersNameDoesNotDisproveTheCluster) {
  const promql::ClusterScope scope = Must(promql::ScopeOf(
      {Sighted("live id=9 running"), Sighted("db-0 id=2 running")}, cluster, selected, kNow));
  EXPECT_EQ(scope.impostor, "web-x2x5z");
}

TEST_F(ClusterScopeTest, APodThatRunsElsewhereShowsByItsScrapeJobOrInstance) {
  const std::string own = "live id=1 job=staging instance=a running";
  const std::string other = "web-bbbbb id=9 job=prod node=a running";
  EXPECT_THAT(Scope({own, other}), HasSubstr(R"(job="prod")"));
  EXPECT_THAT(Scope({other}), HasSubstr(R"(job="prod")"));
  EXPECT_THAT(Scope({own, "web-bbbbb id=9 job=staging instance=p running"}), HasSubstr("node p"));
  // A pod that has just been deleted, and a job that was renamed.
  EXPECT_EQ(Scope({own, "web-bbbbb id=9 job=staging instance=b running"}), "");
  EXPECT_EQ(Scope({own, "web-bbbbb id=9 job=old instance=z"}), "");
}

TEST_F(ClusterScopeTest, ARandomNameMayRecurAmongHundreds) {
  std::vector<std::string> series = {"live id=1 running", "live id=9"};
  for (int pod = 0; pod < 200; ++pod) series.push_back("web-" + std::to_string(pod));
  EXPECT_EQ(Scope(series), "");
}

TEST(SightingTest, FindsThePodsUidUnderEitherCgroupDriver) {
  for (const char* id :
       {"/kubepods/pod1234abcd-0000-4000-8000-000000000000/c0",
        "/kubepods.slice/kubepods-pod1234abcd_0000_4000_8000_000000000000.slice/cri-c0.scope"})
    EXPECT_EQ(promql::SightingOf({{"id", id}}, {}, false, false).uid, "1234abcd");
  // A static pod has a hash there.
  EXPECT_EQ(promql::SightingOf({{"id", "/kubepods/pod1234abcd00004000/c0"}}, {}, false, false).uid,
            "");
}

}  // namespace
}  // namespace snug::test
