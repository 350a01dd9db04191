#include <csignal>
#include <set>
#include <thread>

#include <absl/strings/str_replace.h>

#include "integration-tests/test_cluster.h"
#include "libs/apis/pod.h"
#include "libs/base/mutex.h"
#include "libs/kube/reflector.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class ApiClientTest : public ClusterTest {
 protected:
  kube::Config AdminConfig() const {
    return Must(kube::LoadConfig({.kubeconfig_flag = cluster.dir() / "kubeconfig"}));
  }

  std::unique_ptr<kube::Client> ClientFor(const kube::Config& config) {
    return Must(kube::Client::Create(config, "test", registry));
  }

  static std::string WhoAmI(kube::Client& client) {
    return Must(client.Fetch({.method = "POST",
                              .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                              .body = "{}"}))["status"]["userInfo"]["username"]
        .String();
  }

  std::string TokenOfNewAccount(const std::string& name) const {
    Kubectl({"create", "serviceaccount", name});
    return Kubectl({"create", "token", name});
  }

  // The namespace's pods as Snug reads them, from the first list of a reflector.
  kube::Reflector::Objects ListPods(bool protobuf) {
    kube::Reflector::Objects listed;
    std::stop_source stop;
    const auto project = [&](const kube::Object& object) {
      EXPECT_EQ(static_cast<bool>(object.json), !protobuf);
      return Must(protobuf ? apis::PodFromProtobuf(object.protobuf)
                           : apis::PodFromJson(object.json))
          .DebugString();
    };
    kube::Reflector(*ClientFor(AdminConfig()), registry,
                    {.kind = apis::kPod, .ns = ns, .prefer_protobuf = protobuf, .page_size = 2},
                    {.project = project,
                     .replace =
                         [&](kube::Reflector::Objects objects) {
                           listed = std::move(objects);
                           stop.request_stop();
                         }})
        .Run(stop.get_token());
    return listed;
  }

  Registry registry;
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
};

TEST_F(ApiClientTest, ListsInPagesAndReadsProtobufAsItReadsJson) {
  Apply(Deployment{.replicas = 5, .sizes = "0.25/1Gi 1/2Gi", .pod_spec = R"({"initContainers": [
      {"name": "migrate", "image": "none"},
      {"name": "mesh", "image": "none", "restartPolicy": "Always", "resources": {"requests": {"cpu": "1m"}},
       "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]}],
      "tolerations": [{"key": "gpu", "value": "big", "effect": "NoSchedule"}],
      "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
        {"matchExpressions": [{"key": "pool", "operator": "NotIn", "values": ["spot"]}],
         "matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["gone"]}]}]}}}})"}
            .Manifest());
  ASSERT_EVENTUALLY(SizesInForce(),
                    testing::AllOf(testing::SizeIs(5), testing::Each("250m/1Gi 1/2Gi")));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), testing::Each("1m/1Ki 1/2Gi"));

  const kube::Reflector::Objects pods = ListPods(/*protobuf=*/true);
  ASSERT_EQ(pods.size(), 5);
  EXPECT_THAT(registry.Render(),
              HasSubstr(R"(snug_api_requests_total{code="200",method="GET"} 3)"));
  EXPECT_THAT(pods.begin()->second,
              testing::AllOf(HasSubstr("awake_requests"), HasSubstr("restarts_on_resize"),
                             HasSubstr("spot"), HasSubstr("gpu"), HasSubstr(R"(group: "apps")")));
  EXPECT_EQ(pods, ListPods(/*protobuf=*/false));
}

TEST_F(ApiClientTest, ReadsWhatAPodNeedsFromProtobufAsFromJson) {
  Apply(
      R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "db", "labels": {"release": "7"}},
    "spec": {"schedulerName": "none", "terminationGracePeriodSeconds": 0,
      "containers": [{"name": "app", "image": "none", "ports": [
        {"containerPort": 5353, "hostPort": 53, "protocol": "UDP", "hostIP": "10.0.0.1"}]}],
      "affinity": {
        "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
          {"topologyKey": "zone", "labelSelector": {}, "namespaces": ["bank"]}, {"topologyKey": "region"}]},
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
          {"topologyKey": "rack", "namespaceSelector": {}, "matchLabelKeys": ["release"], "labelSelector": {
            "matchLabels": {"app": "db", "b": "c"}, "matchExpressions": [{"key": "tier", "operator": "Exists"}]}}]}},
      "topologySpreadConstraints": [
        {"topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "maxSkew": 2, "minDomains": 3,
         "nodeAffinityPolicy": "Ignore", "nodeTaintsPolicy": "Honor", "labelSelector": {}, "matchLabelKeys": ["shard"]}],
      "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data-db"}},
                  {"name": "logs", "hostPath": {"path": "/var/log"}}]}}
    {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "cache"},
     "spec": {"schedulerName": "none", "containers": [{"name": "app", "image": "none"}],
              "volumes": [{"name": "tmp", "emptyDir": {"medium": "Memory"}}]}})");
  const kube::Reflector::Objects pods = ListPods(/*protobuf=*/true);
  EXPECT_THAT(pods.at({ns, "db"}),
              testing::AllOf(HasSubstr("UDP/53"), HasSubstr("bank"), HasSubstr("shard"),
                             HasSubstr("data-db"), HasSubstr("has_local_storage")));
  EXPECT_THAT(pods.at({ns, "cache"}), testing::Not(HasSubstr("needs")));
  EXPECT_EQ(pods, ListPods(/*protobuf=*/false));
}

// Watches a namespace's LimitRanges, and can be held up in its handler.
class Watching {
 public:
  Watching(kube::Client& client, Registry& registry, const std::string& ns)
      : reflector_(client, registry, {.kind = apis::kLimitRange, .ns = ns},
                   {.project = kube::KeepJson,
                    .replace = [](const auto&) {},
                    .update = [this](const auto&, const auto&) { Handle(); },
                    .out_of_touch_since =
                        [this](std::optional<Instant> since) {
                          const MutexLock lock(mutex_);
                          since_ = since;
                        }}) {}

  // Held by a test that wants the handler stuck.
  Mutex gate;

  std::optional<Instant> since() const {
    const MutexLock lock(mutex_);
    return since_;
  }
  // As each change was handled.
  std::vector<std::optional<Instant>> since_by_change() const {
    const MutexLock lock(mutex_);
    return since_by_change_;
  }

 private:
  void Handle() {
    MutexLock lock(mutex_);
    since_by_change_.push_back(since_);
    lock.Unlock();
    const MutexLock passing(gate);
  }

  mutable Mutex mutex_;
  std::optional<Instant> since_ = Instant();
  std::vector<std::optional<Instant>> since_by_change_;
  kube::Reflector reflector_;
  std::jthread thread_{std::bind_front(&kube::Reflector::Run, &reflector_)};
};

void CreateLimitRange(kube::Client& client, const std::string& ns, int i) {
  Must(client.Fetch(
      {.method = "POST",
       .path = apis::kLimitRange.Path({.ns = ns}),
       .body = absl::StrCat(R"({"metadata": {"name": "r)", i, R"(", "annotations": {"a": ")",
                            std::string(1000, 'x'), R"("}}})")}));
}

TEST_F(ApiClientTest, AViewAgesWhileChangesWaitForItsHandler) {
  constexpr int kChanges = 40;
  const auto client = ClientFor(AdminConfig());
  Watching stuck(*client, registry, ns);
  const Watching prompt(*client, registry, ns);
  ASSERT_EVENTUALLY(stuck.since(), testing::Eq(std::nullopt));
  ASSERT_EVENTUALLY(prompt.since(), testing::Eq(std::nullopt));

  MutexLock holding(stuck.gate);
  for (int i = 0; i < kChanges; ++i) {
    CreateLimitRange(*client, ns, i);
    ASSERT_EVENTUALLY(prompt.since_by_change(), testing::SizeIs(i + 1));
    ASSERT_EVENTUALLY(stuck.since_by_change(), testing::SizeIs(1));
  }
  ASSERT_EVENTUALLY(prompt.since(), testing::Eq(std::nullopt));
  const std::optional<Instant> stuck_since = stuck.since();
  ASSERT_TRUE(stuck_since);

  holding.Unlock();
  ASSERT_EVENTUALLY(stuck.since_by_change(), testing::SizeIs(kChanges));
  // The last ones may still have been on their way.
  EXPECT_EQ(stuck.since_by_change()[kChanges - 10], stuck_since);
  ASSERT_EVENTUALLY(stuck.since(), testing::Eq(std::nullopt));
}

TEST_F(ApiClientTest, AViewThatNeverCatchesUpIsAsOldAsTheRevisionThatItHasReached) {
  const auto client = ClientFor(AdminConfig());
  std::stop_source stop;
  int created = 0;
  std::optional<Instant> since;
  std::set<Instant> ages;
  const Instant deadline = Instant::Now() + absl::Minutes(1);
  const auto start = [&](const auto&) {
    while (created < 50) CreateLimitRange(*client, ns, created++);
  };
  // Each change that is handled puts another behind the rest.
  const auto keep_behind = [&](const auto&, const auto&) {
    CreateLimitRange(*client, ns, created++);
    ages.insert(since.value());
    if (ages.size() == 4 || Instant::Now() > deadline) stop.request_stop();
  };
  kube::Reflector(*client, registry, {.kind = apis::kLimitRange, .ns = ns, .measure_lag = true},
                  {.project = kube::KeepJson,
                   .replace = start,
                   .update = keep_behind,
                   .out_of_touch_since = [&](std::optional<Instant> at) { since = at; }})
      .Run(stop.get_token());
  EXPECT_GE(ages.size(), 4);
}

TEST_F(ApiClientTest, InAPodItReadsTheTokenAgainWhenTheOldOneIsRefused) {
  const Address server = Must(http::AddressOfUrl(AdminConfig().server));
  Must(os::WriteFile(folder.path() / "ca.crt", AdminConfig().authorities.inline_value));
  Must(os::WriteFile(folder.path() / "token", TokenOfNewAccount("old")));
  const auto client = ClientFor(Must(kube::LoadConfig({.service_host = server.host,
                                                       .service_port = std::to_string(server.port),
                                                       .service_account_dir = folder.path()})));
  EXPECT_THAT(WhoAmI(*client), HasSubstr(":old"));

  Must(os::WriteFile(folder.path() / "token", TokenOfNewAccount("new")));
  Kubectl({"delete", "serviceaccount", "old"});
  ASSERT_EVENTUALLY(WhoAmI(*client), HasSubstr(":new"));
  EXPECT_THAT(registry.Render(), HasSubstr(R"(code="401")"));
}

TEST_F(ApiClientTest, AuthenticatesThroughAnExecPluginOrWithACertificate) {
  const std::string admin = Must(os::ReadFile(cluster.dir() / "kubeconfig"));
  const auto who_is = [&](const std::string& user) {
    Must(os::WriteFile(folder.path() / "config", admin.substr(0, admin.find("token:")) + user));
    return WhoAmI(
        *ClientFor(Must(kube::LoadConfig({.kubeconfig_flag = folder.path() / "config"}))));
  };
  EXPECT_THAT(who_is(absl::StrReplaceAll(R"(exec:
      apiVersion: client.authentication.k8s.io/v1
      interactiveMode: Never
      command: sh
      args: [-c, 'printf "$0" "$TOKEN"', '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}']
      env: [{name: TOKEN, value: SECRET}])",
                                         {{"SECRET", TokenOfNewAccount("plugin")}})),
              HasSubstr(":plugin"));
  const std::string pki = cluster.dir() / "pki";
  EXPECT_EQ(who_is("{client-certificate: " + pki + "/tls.crt, client-key: " + pki + "/tls.key}"),
            "snug-sandbox");
}

// The API server answers 429 with Retry-After for as long as a budget's status is behind its spec.
TEST_F(ApiClientTest, WaitsOutA429) {
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre("1/1Gi"));
  const std::string pod = OfPods([](Json each) { return each["metadata"]["name"].String(); }).at(0);
  cluster.Signal("kube-controller-manager", SIGSTOP);
  Kubectl({"create", "poddisruptionbudget", "web", "--selector=app=web", "--max-unavailable=1"});

  const auto client = ClientFor(AdminConfig());
  absl::Status result = absl::UnknownError("unanswered");
  std::jthread caller([&] {
    result =
        client
            ->Send({.method = "POST",
                    .path = apis::kPod.Path({ns, pod}, "eviction"),
                    .body = R"({"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":")" +
                            pod + "\"}}",
                    .timeout = absl::Minutes(2)})
            .status();
  });
  EXPECT_TRUE(Eventually([&] { return registry.Render(); }, HasSubstr(R"(code="429")")));
  cluster.Signal("kube-controller-manager", SIGCONT);
  caller.join();
  EXPECT_EQ(result, absl::OkStatus());
}

}  // namespace
}  // namespace snug::test
