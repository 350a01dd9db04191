#include <csignal>
#include <future>
#include <ranges>

#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "integration-tests/cli/plugin_test.h"
#include "tools/sandbox/ports.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class CommandsTest : public PluginTest {
 protected:
  CommandsTest() : PluginTest({.time_scale = 3600, .flags = {{"scaler", {"--min-replicas=3"}}}}) {}

  // Its pods go from 1/1Gi to 2/2Gi.
  void DeployAndGrow(int replicas = 1) const {
    Deploy({.replicas = replicas});
    Advise("2/2Gi");
    ASSERT_EVENTUALLY(SizesInForce(), Each("2/2Gi"));
  }

  std::string Write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((files.path() / name).parent_path());
    Must(os::WriteFile(files.path() / name, text));
    return files.path() / name;
  }

  // Writes ca.crt and token, for a new account of the test's namespace.
  void WriteCredentials() const {
    Kubectl({"create", "serviceaccount", "dev"});
    Write("token", Kubectl({"create", "token", "dev"}));
    ASSERT_EVENTUALLY(
        Write("ca.crt", Get("/api/v1", "configmaps/kube-root-ca.crt")["data"]["ca.crt"].String()),
        Not(""));
  }
  void Grant(const std::string& role) const {
    Kubectl({"create", "rolebinding", role, "--clusterrole=" + role,
             "--serviceaccount=" + ns + ":dev"});
  }
  std::string Kubeconfig() const {
    return absl::Substitute(R"(current-context: dev
clusters: [{name: c, cluster: {server: "$0", certificate-authority: ca.crt}}]
users: [{name: u, user: {tokenFile: token}}]
contexts: [{name: dev, context: {cluster: c, user: u, namespace: $1}}]
)",
                            cluster.client().server(), ns);
  }

  const os::TemporaryFolder files = Must(os::TemporaryFolder::Create("snug-test"));
};

TEST_F(CommandsTest, ReportAddsUpWhatWouldBeFreedAndKeepsAnHpasShareApart) {
  Deploy({.replicas = 2}, "Off");
  Advise("250m/1536Mi");
  Apply(Deployment{.name = "other", .replicas = 0}.Manifest());
  Kubectl({"label", "deployment/web", "tier=front"});
  ASSERT_EVENTUALLY(Snug({"report"}),
                    ContainsRegex(" 2 +2/2Gi +474m/800Mi +500m/3Gi +1500m/0 +0/1Gi +-\n"));
  const os::Outcome table = TrySnug({"report", "--cpu-price=0.1", "--memory-price=0.01"});
  EXPECT_THAT(table.out,
              ContainsRegex("deployment/web +2 +1/1Gi +237m/400Mi +250m/1536Mi +1500m/0 +0/1Gi "
                            "+.102.20 +- +UpdateMode\n"));
  EXPECT_THAT(table.out, ContainsRegex("deployment/other +0 +1/1Gi +- +- "));
  EXPECT_THAT(table.err, HasSubstr("kubectl label namespace " + ns + " snug.dev/mode=recommend"));

  Kubectl({"autoscale", "deployment/web", "--min=2", "--max=2", "--cpu=60%"});
  const JsonDocument report = Parsed(Snug({"report", "-l", "tier=front", "-o=json"}));
  ASSERT_EQ(report["workloads"].Items().size(), 1);
  EXPECT_EQ(report["total"]["freed"].Dump(), R"({"cores":0.0,"bytes":0})");
  EXPECT_EQ(report["namespaces"].Items().at(0)["heldByHPA"].Dump(), R"({"cores":1.5,"bytes":0})");
  EXPECT_THAT(Snug({"report", "deploy", "web", "-owide"}),
              HasSubstr("app: cpu is left to HorizontalPodAutoscaler web"));
  EXPECT_THAT(Snug({"report", "-o", "yaml"}), HasSubstr("mode: \"Off\"\n"));
  EXPECT_THAT(Snug({"report", "-o", "csv"}),
              HasSubstr(ns + ",Deployment,web,Off,2,2.000,2147483648,0.474,"));
  EXPECT_THAT(Snug({"report", "-o", "html"}), HasSubstr("<td>deployment/web<td"));
  EXPECT_THAT(Succeeded(SnugAnywhere({"-A", "report"})), ContainsRegex(ns + " +deployment/web"));
}

TEST_F(CommandsTest, ExplainNamesEachObjectInTheWayAndTheScalerThenDoesAsItSaid) {
  Deploy({.sizes = "500m/1Gi 1/-"}, "Off");
  Apply(LimitRange(R"({"type": "Container", "max": {"cpu": 3}})") +
        Vpa{.mode = "Off",
            .recommender = "other",
            .container_policy = R"({"containerName": "*", "maxAllowed": {"cpu": 2}})"}
            .Manifest());
  Kubectl({"create", "quota", "budget", "--hard=requests.memory=3Gi"});
  Advise("4/8Gi");
  const std::string explained = Snug({"explain", "po/" + FirstPod()});
  EXPECT_THAT(explained, HasSubstr("cpu would be 4 but for maxAllowed in web"));
  EXPECT_THAT(explained, HasSubstr("the mode of web leaves it alone [UpdateMode]"));
  EXPECT_THAT(explained, HasSubstr("cpu limit is bound to 3 instead of 4 by LimitRange rules"));
  EXPECT_THAT(explained, HasSubstr("ResourceQuota budget"));
  EXPECT_THAT(explained,
              ContainsRegex("resized in place.\n +app: cpu 2 .limit 3., memory 1536Mi\n"));

  ASSERT_EVENTUALLY(Get("/api/v1", "resourcequotas/budget")["status"]["used"].IsObject(), true);
  Kubectl({"patch", "vpa/web", "--type=merge", "-p",
           R"({"spec": {"updatePolicy": {"updateMode": "InPlace"}}})"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1536Mi 3/-"));
  const JsonDocument later = Parsed(Snug({"explain", "deployments.apps/web", "-o", "json"}));
  const std::vector<Json> cases = later["items"].Items().at(0)["cases"].Items();
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0]["result"].Text(), "It stays as it is");
  EXPECT_EQ(cases[1]["title"].Text(), "A new pod");
}

TEST_F(CommandsTest, ExplainShowsAKillThrottlingAndTheRuntime) {
  Deploy({.sizes = "250m/256Mi 500m/512Mi"});
  Kubectl({"set", "env", "deployment/web", "JAVA_TOOL_OPTIONS=-Xmx300m"});
  Advise("250m/256Mi");
  ASSERT_EVENTUALLY(Snug({"explain", "deploy/web"}),
                    AllOf(HasSubstr("app: runs on the JVM, and its heap is fixed at 300Mi"),
                          HasSubstr("no OOM kill or throttling")));
  Use("237m/700Mi");
  ASSERT_EVENTUALLY(
      Snug({"explain", "deploy/web"}),
      ContainsRegex("app: was last OOM-killed at 2.*Z; a limit of 512Mi proved too low"));
  Use("800m/700Mi");
  ASSERT_EVENTUALLY(Snug({"explain", "deploy/web"}),
                    ContainsRegex("app: was last throttled at 2.*Z, with a limit of 500m"));
}

TEST_F(CommandsTest, ExplainHasTheScalersSettings) {
  Deploy({.replicas = 2}, "Recreate");
  Advise("2/2Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), Not(testing::IsEmpty()));
  // By default, two replicas would be enough.
  EXPECT_THAT(
      Snug({"explain", "deploy/web"}),
      AllOf(HasSubstr(" and 1 more"), HasSubstr(Events("CannotEvict").front() + " [CannotEvict]")));
}

TEST_F(CommandsTest, DiffGivesAPatchThatKubectlAndKustomizeApply) {
  const Deployment web{.sizes = "1/1Gi 2/-"};
  Deploy(web, "Off");
  Advise("250m/300Mi");
  const os::Outcome diff = TrySnug({"diff", "deploy/web", "--exit-code"});
  EXPECT_EQ(diff.exit_code, 3);
  const std::string patch = Write("patch.yaml", diff.out);
  Write("web.json", Kubectl({"create", "--dry-run=client", "-o=json", "-f", "-"}, web.Manifest()));
  Write("kustomization.yaml", "resources: [web.json]\npatches: [{path: patch.yaml}]\n");
  EXPECT_THAT(cluster.Kubectl({"kustomize", files.path()}),
              ContainsRegex("limits:\n +cpu: 500m\n +requests:\n +cpu: 250m\n +memory: 300Mi\n"));
  EXPECT_THAT(Snug({"diff", "-o", "json"}), HasSubstr(R"("kind": "List")"));

  Kubectl({"patch", "deployment/web", "--patch-file", patch});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/300Mi 500m/-"));
  EXPECT_EQ(Snug({"diff", "--exit-code"}), "");
}

TEST_F(CommandsTest, DiffWritesAComponentForABaseThatSetsItsNamespace) {
  const Deployment web{.sizes = "1/1Gi -/2Gi"};
  Deploy(web, "Off");
  Advise("250m/1Gi");
  Write("web.json", web.Manifest());
  Write("kustomization.yaml", "namespace: " + ns + "\nresources: [web.json]\ncomponents: [snug]\n");
  const auto write_and_apply = [&] {
    Snug({"diff", "--kustomize", files.path() / "snug"});
    Kubectl({"apply", "-k", files.path()});
  };
  write_and_apply();
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/1Gi -/2Gi"));
  // Neither a run that finds nothing nor one that finds something else takes that back.
  write_and_apply();
  Advise("250m/1536Mi");
  EXPECT_THAT(
      Snug({"diff", "-o=helm"}),
      HasSubstr("container app\nresources:\n  requests:\n    cpu: 250m\n    memory: 1536Mi\n"
                "  limits:\n    memory: 3Gi\n"));
  write_and_apply();
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/1536Mi -/3Gi"));
  ExpectOneLine(TrySnug({"diff", "--kustomize", files.path()}), 1,
                {"kustomization.yaml is not Snug's"});
}

TEST_F(CommandsTest, DiffKeepsTheOrderOfContainersAndTheirOtherResources) {
  const Deployment web{
      .pod_spec = R"({"containers": [{"name": "main", "image": "none"}], "initContainers": [
      {"name": "certificates", "image": "none"},
      {"name": "proxy", "image": "none", "restartPolicy": "Always",
       "resources": {"requests": {"cpu": "1", "ephemeral-storage": "1Gi"}}}]})"};
  Apply(web.Manifest() + Vpa{.mode = "Off", .recommender = "other"}.Manifest());
  Write("web.json", web.Manifest());
  Write("kustomization.yaml", "resources: [web.json]\ncomponents: [snug]\n");
  const auto order_with_advice_for = [&](const std::string& container) {
    Advise("250m/300Mi", container);
    Snug({"diff", "--kustomize", files.path() / "snug"});
    return Kubectl({"create", "-k", files.path(), "--dry-run=client",
                    "-o=jsonpath={..initContainers[*].name} {..containers[*].name}"});
  };
  EXPECT_EQ(order_with_advice_for("app"), "certificates proxy main app");
  EXPECT_EQ(order_with_advice_for("proxy"), "certificates proxy main app");
  EXPECT_THAT(Snug({"diff", "-o=helm"}), ContainsRegex("cpu: 250m\n +ephemeral-storage: 1Gi\n"));
}

TEST_F(CommandsTest, AFreezeHoldsShrinksUntilItEndsByItself) {
  Deploy({});
  Snug({"freeze", "--until=1h"});
  // Of several at once, the longest counts.
  std::vector<std::future<std::string>> others;
  for (const char* span : {"--until=2h", "--until=10m", "--until=20m", "--until=30m"})
    others.push_back(
        std::async(std::launch::async, [&, span] { return Snug({"freeze", "deploy/web", span}); }));
  const std::string longest = others.front().get();
  for (auto& other : others | std::views::drop(1)) other.get();
  const os::Outcome shorter = TrySnug({"freeze", "deploy/web", "--until=1s"});
  EXPECT_THAT(shorter.err, HasSubstr("deployment/web stays frozen until"));
  EXPECT_EQ(shorter.out, longest);
  const auto frozen = NewPlans("Frozen");
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi"));
  Advise("250m/1Gi");
  ASSERT_EVENTUALLY(frozen(), testing::Gt(0));
  EXPECT_THAT(Snug({"explain", "deploy/web"}),
              AllOf(HasSubstr("Deployment web is frozen until"),
                    ContainsRegex("Next +At 2.*Z or later, app: from cpu 2")));
  ASSERT_EVENTUALLY(AdmittedSize(), "2/1Gi");
  EXPECT_THAT(TrySnug({"unfreeze", "deploy/web"}).err, HasSubstr("still frozen: namespace " + ns));
  EXPECT_THAT(Snug({"explain", "deploy/web"}), HasSubstr("namespace " + ns + " is frozen"));
  Succeeded(SnugAnywhere({"freeze", "-A", "--until=3h"}));
  EXPECT_THAT(Snug({"explain", "deploy/web"}), HasSubstr("the cluster is frozen"));
  EXPECT_THAT(SizesInForce(), ElementsAre("2/1Gi"));
  Succeeded(SnugAnywhere({"unfreeze", "-A"}));
  Kubectl({"annotate", "namespace", ns, "--overwrite", "snug.dev/frozen-until=soon"});
  EXPECT_THAT(TrySnug({"freeze", "--until=3s"}).err, HasSubstr("until \"soon\", which is no time"));
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/1Gi"));
  ExpectOneLine(TrySnug({"freeze", "--until=2020-01-01T00:00:00Z"}), 2, {"has passed"});
  ExpectOneLine(TrySnug({"freeze"}), 2, {"--until"});
}

TEST_F(CommandsTest, ExplainSaysWhenBothWindowsOfARestartAreOpen) {
  const auto in_days = [today = absl::Now()](int days, const char* format) {
    return absl::FormatTime(format, today + absl::Hours(24 * days), absl::UTCTimeZone());
  };
  const auto set_window = [&](const std::string& name, const std::string& days) {
    Kubectl({"annotate", "namespace", ns, "--overwrite",
             "snug.dev/" + name + "-window=" + days + " UTC"});
  };
  const auto explained = [&] { return Snug({"explain", "deploy/web"}); };
  set_window("shrink", in_days(2, "%a,") + in_days(5, "%a"));
  set_window("restart", in_days(3, "%a,") + in_days(5, "%a"));
  Deploy({.replicas = 2}, "Recreate");
  Advise("250m/1Gi");
  ASSERT_EVENTUALLY(explained(), ContainsRegex("Next +Nothing, even after[^\n]* minReplicas of 3"));
  Kubectl({"patch", "vpa/web", "--type=merge", "-p",
           R"({"spec": {"updatePolicy": {"minReplicas": 2}}})"});
  ASSERT_EVENTUALLY(explained(), ContainsRegex(in_days(5, "Next +At %FT00:00:00Z or later")));
  set_window("restart", in_days(3, "%a"));
  EXPECT_THAT(explained(), ContainsRegex("Next +Nothing, as [^\n]* never open together"));
  Kubectl({"patch", "vpa/web", "--type=merge", "-p",
           R"({"spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}}})"});
  EXPECT_THAT(explained(), ContainsRegex(in_days(2, "Next +At %FT00:00:00Z or later")));
  // Within the bounds of its advice, a pod has no word on the window.
  Kubectl({"patch", "vpa/web", "--subresource=status", "--type=merge", "-p",
           R"({"status": {"recommendation": {"containerRecommendations": [{"containerName": "app",
             "target": {"cpu": "250m"}, "lowerBound": {"cpu": "100m"}, "upperBound": {"cpu": "2"}}]}}})"});
  EXPECT_THAT(explained(), ContainsRegex(in_days(2, "Next +At %FT00:00:00Z or later")));
}

TEST_F(CommandsTest, DiffConvertsAnHpaAndThenTheTemplate) {
  Deploy({}, "Off");
  Advise("250m/1Gi");
  Apply(Hpa{.percent = 70}.Manifest());
  EXPECT_EQ(Snug({"diff", "--convert-hpas=false"}), "");
  Kubectl({"annotate", "deployment/web", "snug.dev/hpa=hold"});
  EXPECT_EQ(Snug({"diff"}), "");
  Kubectl({"annotate", "deployment/web", "snug.dev/hpa-"});
  const std::string patch = Snug({"diff"});
  EXPECT_THAT(patch, HasSubstr("# cpu from 70% of 1 to an average of 700m\n"));
  Kubectl({"patch", "hpa/web", "--patch-file", Write("patch.yaml", patch)});
  EXPECT_EQ(Kubectl({"get", "hpa/web", "-o=jsonpath={.spec.metrics[0].resource.target}"}),
            R"({"averageValue":"700m","type":"AverageValue"})");
  EXPECT_THAT(Snug({"diff"}), AllOf(HasSubstr("cpu: 250m"), Not(HasSubstr("averageValue"))));
}

TEST_F(CommandsTest, DiffConvertsTheScaledObjectThatKeepsAnHpa) {
  Apply(R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "scaledobjects.keda.sh"}, "spec": {"group": "keda.sh", "scope": "Namespaced",
      "names": {"kind": "ScaledObject", "plural": "scaledobjects"}, "versions": [{"name": "v1alpha1",
        "served": true, "storage": true,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}})");
  Deploy({}, "Off");
  Advise("250m/1Gi");
  ASSERT_EVENTUALLY(
      Kubectl({"apply", "-f", "-"}, R"({"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject",
    "metadata": {"name": "load"},
    "spec": {"triggers": [{"type": "cpu", "metricType": "Utilization", "metadata": {"value": "50"}}]}})"),
      HasSubstr("created"));
  Apply(Hpa{}.Manifest());
  Kubectl({"patch", "hpa/web", "--type=merge", "-p",
           absl::Substitute(
               R"({"metadata": {"ownerReferences": [{"apiVersion": "keda.sh/v1alpha1",
               "kind": "ScaledObject", "name": "load", "uid": "$0", "controller": true}]}})",
               Get("/apis/keda.sh/v1alpha1", "scaledobjects/load")["metadata"]["uid"].String())});
  Kubectl({"patch", "scaledobject/load", "--type=merge", "--patch-file",
           Write("patch.yaml", Snug({"diff"}))});
  EXPECT_EQ(Get("/apis/keda.sh/v1alpha1", "scaledobjects/load")["spec"]["triggers"].Dump(),
            R"([{"metadata":{"value":"500m"},"metricType":"AverageValue","type":"cpu"}])");
}

TEST_F(CommandsTest, DiffKeepsRoomAtThePodLevelForAnInjectedContainer) {
  const std::string pod_level = R"("resources": {"requests": {"cpu": 2}})";
  const std::string spec = "{" + pod_level + R"(, "containers": [{"name": "vault",
      "image": "localhost/busybox:1", "resources": {"requests": {"cpu": "250m"}}}]})";
  Apply(Deployment{.sizes = "-/-", .pod_spec = spec}.Manifest() +
        Vpa{.mode = "Off", .recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/-"));
  // The running pod has a container that the template lacks.
  Kubectl({"rollout", "pause", "deployment/web"});
  Kubectl({"patch", "deployment/web", "--type=json", "-p",
           R"([{"op": "remove", "path": "/spec/template/spec/containers/0"}])"});
  Kubectl({"patch", "vpa/web", "--subresource=status", "--type=merge", "-p",
           R"({"status": {"recommendation": {"containerRecommendations": [
           {"containerName": "app", "target": {"cpu": "100m"}},
           {"containerName": "vault", "target": {"cpu": "10m"}}]}}})"});
  EXPECT_THAT(Snug({"diff"}), AllOf(HasSubstr("cpu: 350m\n"), Not(HasSubstr("name: vault"))));
}

TEST_F(CommandsTest, QuotaShowsWhoBorrows) {
  cluster.Kubectl({"apply", "-n", "default", "-f", "-"}, Quota("scheduling.x-k8s.io", 8));
  Apply(Quota() + Deployment{.replicas = 3}.Manifest());
  ASSERT_EVENTUALLY(Snug({"quota"}), ContainsRegex(ns + " +team +cpu +2 +64 +3 +1\n"));
  EXPECT_THAT(Succeeded(SnugAnywhere({"quota", "-A"})),
              HasSubstr("cpu: " + ns + " borrows 1; default leaves 8 unused."));
  EXPECT_EQ(Parsed(Snug({"quota", "team", "-o", "json"}))["items"].Items().at(0)["borrowed"].Text(),
            "1");
}

TEST_F(CommandsTest, PauseHoldsPodsUntilEveryPauseAboveThemIsLifted) {
  DeployAndGrow();
  EXPECT_EQ(Snug({"pause", "deploy/web", "--dry-run"}), "deployment/web paused (dry run)\n");
  EXPECT_THAT(Snug({"explain", "deploy/web"}), Not(HasSubstr("paused")));
  const auto held = NewPlans("Paused");
  EXPECT_EQ(Snug({"pause", "deploy/web"}), "deployment/web paused\n");
  EXPECT_EQ(Snug({"pause"}), "namespace/" + ns + " paused\n");
  ASSERT_EVENTUALLY(held(), testing::Gt(0));
  Advise("3/3Gi");
  Snug({"resume", "--dry-run"});
  EXPECT_EQ(TrySnug({"resume", "deploy/web"}).err, "Note: still paused: namespace " + ns + "\n");
  EXPECT_THAT(Snug({"report"}), ContainsRegex(" 2/2Gi .* Paused\n"));
  EXPECT_EQ(TrySnug({"resume", "ns/" + ns}).err, "");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("3/3Gi"));
}

TEST_F(CommandsTest, RevertPutsPodsBackInPlaceUntilResumed) {
  DeployAndGrow(2);
  const Words pods = PodUids();
  EXPECT_THAT(Snug({"revert", "deploy/web", "--dry-run"}),
              HasSubstr("app: from cpu 2, memory 2Gi back to cpu 1, memory 1Gi"));
  EXPECT_THAT(Snug({"explain", "deploy/web"}), Not(HasSubstr("paused")));

  Kubectl({"label", "deployment/web", "team=" + ns});
  for (const Words& scope : {Words{"deploy/web", "-n", ns}, Words{"-n", ns},
                             Words{"-A", "-l", "team=" + ns}, Words{"-A"}}) {
    Words words = scope;
    words.insert(words.begin(), "revert");
    const os::Outcome reverted = SnugAnywhere(words);
    EXPECT_THAT(reverted.out,
                AllOf(HasSubstr("At their original size"), Not(HasSubstr(ns + "  "))));
    EXPECT_THAT(SizesInForce(), Each("1/1Gi"));
    ASSERT_EVENTUALLY(AdmittedSize(), "1/1Gi");
    words.front() = "resume";
    Succeeded(SnugAnywhere(words));
    ASSERT_EVENTUALLY(SizesInForce(), Each("2/2Gi"));
  }
  EXPECT_EQ(PodUids(), pods);
  EXPECT_THAT(EventReasons(), testing::Contains("Reverted"));
}

TEST_F(CommandsTest, RevertOfOnePodLeavesItsSiblingAsItIs) {
  DeployAndGrow(2);
  const std::string pod = "pod/" + FirstPod();
  EXPECT_THAT(Snug({"revert", pod}), HasSubstr("1 of 1 pod"));
  EXPECT_THAT(SizesInForce(), ElementsAre("1/1Gi", "2/2Gi"));
  Snug({"resume", pod});
  ASSERT_EVENTUALLY(SizesInForce(), Each("2/2Gi"));
}

TEST_F(CommandsTest, RevertListsThePodsThatDidNotGetThere) {
  Deploy({.sizes = "1/256Mi -/512Mi"});
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi -/2Gi"));
  Use("1/900Mi");
  ASSERT_EVENTUALLY(Snug({"report"}), HasSubstr("1/900Mi"));
  // The scaler has heard of that use once it has had a poll that began later.
  const double polls = cluster.Metric("watcher-0", "snug_usage_polls_total");
  ASSERT_EVENTUALLY(cluster.Metric("watcher-0", "snug_usage_polls_total"), testing::Ge(polls + 3));
  Kubectl({"delete", "vpa/web"});
  const os::Outcome reverted = TrySnug({"revert", "deploy/web"});
  EXPECT_EQ(reverted.exit_code, 3);
  EXPECT_THAT(reverted.out,
              ContainsRegex(
                  FirstPod() +
                  " +app: memory limit does not go back to 512Mi, as the container uses too much"));
  EXPECT_THAT(SizesInForce(), ElementsAre("1/256Mi -/2Gi"));

  Use("1/100Mi");
  ASSERT_EVENTUALLY(Snug({"revert", "deploy/web"}), HasSubstr("1 of 1 pod"));
  EXPECT_THAT(SizesInForce(), ElementsAre("1/256Mi -/512Mi"));
}

TEST_F(CommandsTest, PrepareUninstallRestoresSleepersRemovesItsVpasAndListsSmallTemplates) {
  Apply(Deployment{.sizes = "100m/1Gi"}.Manifest() + Vpa{.name = "theirs"}.Manifest());
  Enrol("in-place");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("296m/511772986"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));
  EXPECT_THAT(
      Succeeded(SnugAnywhere({"prepare-uninstall", "--dry-run"})),
      AllOf(HasSubstr("Would remove 1 Vertical"), HasSubstr("from cpu 1m, memory 1Ki back to")));
  EXPECT_THAT(Vpas(), ElementsAre("snug-deployment-web InPlace", "theirs InPlace"));

  cluster.Signal("scaler-0", SIGTERM);
  const os::Outcome alone = SnugAnywhere({"prepare-uninstall", "--timeout=1s"});
  EXPECT_EQ(alone.exit_code, 3);
  EXPECT_THAT(alone.out, ContainsRegex(FirstPod() + " +the scaler has not acted"));
  cluster.Start("scaler-0");
  const std::string prepared = Succeeded(SnugAnywhere({"prepare-uninstall"}));
  EXPECT_THAT(prepared, ContainsRegex(ns + " +deployment/web +app +cpu request +100m +2[34].m\n"));
  EXPECT_THAT(prepared, Not(ContainsRegex(ns + " [^\n]* memory")));
  EXPECT_THAT(SizesInForce(), ElementsAre("296m/511772986"));
  EXPECT_THAT(Vpas(), ElementsAre("theirs InPlace"));
  EXPECT_THAT(Snug({"status"}), HasSubstr("prepared for uninstalling"));

  Succeeded(SnugAnywhere({"resume", "-A"}));
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-deployment-web InPlace", "theirs InPlace"));
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));
}

TEST_F(CommandsTest, PrepareUninstallWaitsUntilAnHpaHasItsCpuBack) {
  Deploy({});
  Advise("250m/1Gi");
  // One that is sized at admission counts too.
  ASSERT_EVENTUALLY(AdmittedSize(), "250m/1Gi");
  Kubectl({"delete", "pods", "--all"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/1Gi"));
  cluster.Signal("scaler-0", SIGTERM);
  Apply(Hpa{.percent = 100}.Manifest());
  const os::Outcome alone = SnugAnywhere({"prepare-uninstall", "--timeout=1s"});
  EXPECT_EQ(alone.exit_code, 3);
  EXPECT_THAT(alone.out, ContainsRegex(FirstPod() + " +the scaler has not acted"));
  cluster.Start("scaler-0");
  EXPECT_THAT(Succeeded(SnugAnywhere({"prepare-uninstall"})), HasSubstr(" under an HPA.\n"));
  EXPECT_THAT(SizesInForce(), ElementsAre("1/1Gi"));
  Succeeded(SnugAnywhere({"resume", "-A"}));
}

TEST_F(CommandsTest, PrepareUninstallJudgesAPodLevelRequestAsAWhole) {
  Deploy({.sizes = "-/-",
          .pod_spec = R"({"resources": {"requests": {"cpu": "100m", "memory": "1Gi"}}})"},
         "Off");
  Advise("250m/500Mi");
  EXPECT_THAT(Succeeded(SnugAnywhere({"prepare-uninstall", "--dry-run"})),
              AllOf(ContainsRegex(ns + " +deployment/web +.pod. +cpu request +100m +2..m\n"),
                    Not(ContainsRegex(ns + " [^\n]* (app|memory) "))));
}

TEST_F(CommandsTest, PrepareUninstallChangesNothingIfItCannotReadTheSettings) {
  cluster.Kubectl({"create", "-f", "-"},
                  R"({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
    "metadata": {"namespace": "snug-system", "name": "other-version",
      "labels": {"snug.dev/service": "other-version", "snug.dev/instance": "snug"},
      "annotations": {"snug.dev/settings": "{\"podAge\": \"12h\"}"}},
    "spec": {"holderIdentity": "other-version", "renewTime": "2100-01-01T00:00:00.000000Z"}})");
  const os::Outcome refused = SnugAnywhere({"prepare-uninstall"});
  cluster.Kubectl({"delete", "lease/other-version", "-n", "snug-system"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("use the plugin of the scaler's version"));
  EXPECT_THAT(cluster.Kubectl({"get", "lease/snug-controls", "-n", "snug-system", "-o", "json"}),
              Not(HasSubstr("snug.dev/uninstalling")));
}

TEST_F(CommandsTest, BadInputGetsOneLineWithTheCauseAndTheNextStep) {
  Deploy(Deployment());
  for (const char* command : {"report", "explain", "diff", "pause", "resume", "revert"}) {
    ExpectOneLine(TrySnug({command, "deploy/wbe"}), 1,
                  {"no deployment/wbe", "kubectl get deployment -n " + ns});
    ExpectOneLine(TrySnug({command, "web"}), 2, {"KIND/NAME"});
  }
  const std::string replica_set =
      OfPods([](Json pod) {
        return pod["metadata"]["ownerReferences"].Items().at(0)["name"].String();
      }).at(0);
  for (const char* command : {"explain", "pause"})
    ExpectOneLine(TrySnug({command, "rs/" + replica_set}), 1, {"belongs to deployment/web"});
  for (const char* command : {"report", "quota", "revert"})
    ExpectOneLine(SnugAnywhere({command, "-n", "nowhere"}), 1,
                  {"no namespace/nowhere", "kubectl get"});
  ExpectOneLine(TrySnug({"pause", "deploy/web", "deploy/wbe"}), 1, {"no deployment/wbe"});
  ExpectOneLine(TrySnug({"pause", "deploy/.."}), 2, {"not a Kubernetes name"});
  ExpectOneLine(SnugAnywhere({"revert"}), 2, {"name a workload"});
  ExpectOneLine(TrySnug({"report", "-o", "xml"}), 2, {"json, yaml, wide, csv, html"});
  ExpectOneLine(TrySnug({"report", "-l", "a in"}), 2, {"not a label selector"});
  ExpectOneLine(TrySnug({"reprot"}), 2, {"not a command", "--help"});
  ExpectOneLine(TrySnug({"status", "--context=prod"}), 1,
                {R"(no context named "prod")", "kubectl config"});
  ExpectOneLine(SnugAnywhere({"pause", "-A", "--instance=other"}), 1,
                {"no installation named other"});

  sandbox::Ports ports;
  const std::string closed = absl::StrCat("127.0.0.1:", ports.Reserve());
  ExpectOneLine(TrySnug({"report", "--prometheus-url=http://" + closed}), 1,
                {"does not answer", closed});
  WriteCredentials();
  const std::string down =
      Write("down",
            absl::StrReplaceAll(Kubeconfig(), {{cluster.client().server(), "https://" + closed}}));
  for (const char* command : {"report", "quota", "status", "prepare-uninstall"})
    ExpectOneLine(SnugAnywhere({command, "--kubeconfig", down}), 1,
                  {"cannot reach", closed, "check that"});
  Write("token", "wrong");
  ExpectOneLine(SnugAnywhere({"report", "--kubeconfig", Write("config", Kubeconfig())}), 1,
                {"refuses your credentials", "log in again"});
}

TEST_F(CommandsTest, NeedsOnlyTheUsersOwnAccessToOneNamespace) {
  DeployAndGrow();
  WriteCredentials();
  const std::string config = "--kubeconfig=" + Write("config", Kubeconfig());
  ExpectOneLine(SnugAnywhere({"report", config}), 1,
                {"cannot list resource \"pods\"", "ask an administrator"});
  Grant("view");
  ASSERT_EVENTUALLY(Succeeded(SnugAnywhere({"report", config})),
                    ContainsRegex("deployment/web +1 +2/2Gi .* 2/2Gi"));
  EXPECT_THAT(SnugAnywhere({"explain", "deploy/web", config}).err,
              AllOf(HasSubstr("default settings"), HasSubstr("nodes")));
  EXPECT_THAT(Succeeded(SnugAnywhere({"status", config})), ContainsRegex("services +unknown"));
  ExpectOneLine(SnugAnywhere({"report", "-A", config}), 1, {"at the cluster scope"});
  ExpectOneLine(SnugAnywhere({"revert", "deploy/web", "--dry-run", config}), 1, {"cannot patch"});
  Grant("edit");
  ASSERT_EVENTUALLY(Succeeded(SnugAnywhere({"revert", "deploy/web", config})),
                    HasSubstr("1 of 1 pod"));
  EXPECT_THAT(SizesInForce(), ElementsAre("1/1Gi"));
}

TEST_F(CommandsTest, AKubeconfigWorksHoweverItWasSaved) {
  Deploy(Deployment());
  WriteCredentials();
  Grant("view");
  const auto report = [&](const std::string& variable, const std::string& flag = "-owide") {
    const os::Outcome outcome =
        SnugAnywhere({"report", flag}, {{"KUBECONFIG", variable}, {"HOME", files.path()}});
    return outcome.out + outcome.err;
  };
  const auto works = HasSubstr("deployment/web");
  const std::string plain = Write("plain", Kubeconfig());
  ASSERT_EVENTUALLY(report(plain), works);
  EXPECT_THAT(report(Write("windows",
                           "\xEF\xBB\xBF" + absl::StrReplaceAll(Kubeconfig(), {{"\n", "\r\n"}}))),
              works);
  const std::string json = Succeeded(Run(
      {cluster.dir() / "kubectl", "config", "view", "--raw", "-o=json"}, {{"KUBECONFIG", plain}}));
  EXPECT_THAT(report(Write("json", absl::StrReplaceAll(json, {{"    ", "\t"}}))), works);

  const std::string contexts = Write("more/contexts", absl::Substitute(R"(current-context: wrong
contexts:
  - {name: wrong, context: &shared {cluster: c, user: u, namespace: default}}
  - name: right
    context:
      <<: *shared
      namespace: $0
)",
                                                                       ns));
  EXPECT_THAT(report(contexts + ":/missing:" + plain, "--context=right"), works);
  EXPECT_THAT(report(contexts + ":" + plain), HasSubstr("in the namespace \"default\""));
  Write(".kube/config",
        absl::StrReplaceAll(Kubeconfig(), {{"ca.crt", "../ca.crt"}, {": token", ": ../token"}}));
  EXPECT_THAT(report(""), works);
}

TEST_F(CommandsTest, HasKubectlsHabits) {
  Deploy(Deployment());
  const auto complete = [&](Words words) {
    words.insert(words.begin(), {cluster.dir() / "kubectl", "__complete", "snug"});
    return Succeeded(Run(words));
  };
  EXPECT_THAT(complete({"re"}),
              AllOf(HasSubstr("report\t"), HasSubstr("revert\t"), Not(HasSubstr("pause\t"))));
  EXPECT_EQ(complete({"revert", "--dr"}), "--dry-run\n:4\n");
  EXPECT_EQ(complete({"report", "-o", "h"}), "html\n:4\n");
  EXPECT_EQ(complete({"report", "-n", "snug-"}), "snug-system\n:4\n");
  EXPECT_EQ(complete({"explain", "-n", ns, "deploy/"}), "deploy/web\n:4\n");
  EXPECT_EQ(Succeeded(Run({"bash", "-c", R"(source <(kubectl-snug completion bash)
      COMP_LINE="kubectl-snug pa" COMP_POINT=15; _kubectl_snug; echo "${COMPREPLY[@]}")"})),
            "pause\n");

  for (const std::string command : {"report", "explain", "diff", "quota", "status", "pause",
                                    "resume", "revert", "prepare-uninstall"})
    EXPECT_THAT(Snug({command, "--help"}), HasSubstr("Examples:\n  kubectl snug " + command));

  const auto on_terminal = [&](const std::string& no_color) {
    return Succeeded(Run({"script", "-qec", "kubectl snug report -n " + ns, "/dev/null"},
                         {{"TERM", "xterm"}, {"SHELL", "/bin/sh"}, {"NO_COLOR", no_color}}));
  };
  EXPECT_THAT(on_terminal(""), AllOf(HasSubstr("\x1b[1mWORKLOAD"), HasSubstr("Reading pods")));
  EXPECT_THAT(on_terminal("1"), Not(HasSubstr("\x1b[1m")));
  const os::Outcome piped = TrySnug({"report"});
  EXPECT_THAT(piped.out + piped.err, Not(HasSubstr("\x1b")));
}

// It leaves the sandbox broken, and so comes last.
TEST_F(CommandsTest, StatusFindsAMissingPermissionAndAPrometheusThatIsDown) {
  const auto grant = [&](const std::string& resources) {
    cluster.Kubectl(
        {"patch", "clusterrole/snug-scaler", "--type=json", "-p",
         R"([{"op": "replace", "path": "/rules/0/resources", "value": [)" + resources + "]}]"});
  };
  grant(R"("pods")");
  cluster.Signal("prometheus", SIGKILL);
  ASSERT_EVENTUALLY(
      TrySnug({"status"}).out,
      AllOf(ContainsRegex(
                "permissions +failed +snug-scaler may not patch pods/resize\n +Cure: Apply"),
            ContainsRegex("prometheus +failed [^\n]*\n +Cure: See that Prometheus is up")));
  grant(R"("pods", "pods/resize")");
  cluster.Start("prometheus");
  ASSERT_EVENTUALLY(TrySnug({"status"}).exit_code, 0);
}

TEST_F(CommandsTest, StatusFindsEachFailureAndNamesItsCure) {
  ASSERT_EVENTUALLY(Snug({"status"}), Not(ContainsRegex("warning|unknown")));
  Kubectl(
      {"create", "deployment", "updater", "--image=registry.k8s.io/autoscaling/vpa-updater:1.4.1"});
  for (const char* process : {"quota-0", "mutator-0"}) cluster.Signal(process, SIGTERM);
  ASSERT_EVENTUALLY(SizesInForce(), testing::SizeIs(1));
  const os::Outcome down = TrySnug({"status"});
  EXPECT_EQ(down.exit_code, 3);
  EXPECT_THAT(down.out, ContainsRegex("scaler +ok +1 replica up and in sync\n"));
  EXPECT_THAT(down.out,
              ContainsRegex("quota +failed +no replica is up\n +Cure: .*logs deploy/snug-quota"));
  EXPECT_THAT(down.out,
              ContainsRegex("webhook +failed +the mutator does not answer[^\n]*\n +Cure: "));
  EXPECT_THAT(down.out, ContainsRegex("autoscalers +failed +also running: deployment/updater -n " +
                                      ns + "\n +Cure: "));
  EXPECT_THAT(down.out, ContainsRegex("resize +ok"));

  cluster.Start("mutator-0");
  cluster.Kubectl({"delete", "apiservice", "v1beta1.metrics.k8s.io"});
  ASSERT_EVENTUALLY(
      TrySnug({"status"}).out,
      ContainsRegex(
          "metrics +failed +the watcher gets no usage from metrics.k8s.io[^\n]*\n +Cure: "));
  cluster.Signal("nats", SIGKILL);
  ASSERT_EVENTUALLY(
      TrySnug({"status"}).out,
      AllOf(ContainsRegex("scaler +failed [^\n]* not in sync[^\n]*\n +Cure: See that NATS"),
            ContainsRegex("webhook +failed +the mutator answers, but is not in sync")));
}

}  // namespace
}  // namespace snug::test
