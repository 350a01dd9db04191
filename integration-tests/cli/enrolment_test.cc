#include <csignal>

#include <absl/strings/str_replace.h>

#include "integration-tests/cli/plugin_test.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class EnrolmentTest : public PluginTest {
 protected:
  explicit EnrolmentTest(const sandbox::Options& options = {.time_scale = 3600})
      : PluginTest(options) {}

  JsonDocument VpaNamed(const std::string& name = "snug-deployment-web") const {
    return Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/" + name);
  }
};

TEST_F(EnrolmentTest, KeepsAVpaForEveryWorkloadInStepWithTheLabels) {
  Apply(Deployment().Manifest() + Deployment{.name = "api"}.Manifest());
  Kubectl({"create", "cronjob", "nightly", "--image=none", "--schedule=0 0 30 2 *"});
  Enrol("recommend");
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-cronjob-nightly Off", "snug-deployment-api Off",
                                        "snug-deployment-web Off"));
  EXPECT_EQ(VpaNamed()["spec"]["recommenders"].Dump(), R"([{"name":"snug"}])");
  ASSERT_EVENTUALLY(Target("snug-deployment-web"), testing::Ne("none"));
  EXPECT_THAT(Sizes(), Each("1/1Gi"));

  Kubectl({"label", "deployment/api", "snug.dev/mode=off"});
  Kubectl({"label", "cronjob/nightly", "snug.dev/mode=initial"});
  Enrol("auto");
  ASSERT_EVENTUALLY(
      Vpas(), ElementsAre("snug-cronjob-nightly Initial", "snug-deployment-web InPlaceOrRecreate"));

  Kubectl({"patch", "vpa/snug-deployment-web", "--type=merge", "-p",
           R"({"spec": {"updatePolicy": {"updateMode": "Off", "minReplicas": 7}}})"});
  ASSERT_EVENTUALLY(VpaNamed()["spec"]["updatePolicy"].Dump(),
                    R"({"updateMode":"InPlaceOrRecreate"})");
  Kubectl(
      {"delete", "vpa/snug-deployment-web", "cronjob/nightly", "--cascade=orphan", "--wait=false"});
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-deployment-web InPlaceOrRecreate"));
  cluster.Kubectl({"label", "namespace", ns, "snug.dev/mode-"});
  ASSERT_EVENTUALLY(Vpas(), IsEmpty());
}

TEST_F(EnrolmentTest, KeepsALimitInRatioOnlyIfAsked) {
  cluster.Kubectl({"annotate", "namespace", ns, "snug.dev/min-cpu=2", "snug.dev/min-memory=1Gi",
                   "snug.dev/profile=safe"});
  Apply(Deployment{.sizes = "1/4Gi 2/8Gi", .usage = "10m/10Mi"}.Manifest());
  Enrol("in-place");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi 2/8Gi"));
  EXPECT_EQ(VpaNamed()["metadata"]["annotations"]["snug.dev/profile"].Text(), "safe");
  ASSERT_EVENTUALLY(AdmittedSize(), "2/1Gi");

  Kubectl({"annotate", "deployment/web", "snug.dev/limits=proportional"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi 4/2Gi"));
  Kubectl({"annotate", "deployment/web", "snug.dev/skip-containers=app"});
  ASSERT_EVENTUALLY(AdmittedSize(), "1/1Gi");
}

TEST_F(EnrolmentTest, AValueThatIsNotKnownGetsAnEvent) {
  Apply(Deployment().Manifest());
  Enrol("inplace");
  ASSERT_EVENTUALLY(Events("UnknownMode"), ElementsAre(HasSubstr(R"("inplace" is not recommend)")));
  EXPECT_THAT(Vpas(), IsEmpty());
  Kubectl({"annotate", "deployment/web", "snug.dev/min-memory=1GB"});
  Enrol("auto");
  ASSERT_EVENTUALLY(Events("BadAnnotation"), ElementsAre(HasSubstr("snug.dev/min-memory")));
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-deployment-web Off"));
}

TEST_F(EnrolmentTest, AMistakeGetsAWarningAndAnEventAndBlocksNothing) {
  const auto warnings_of = [&](Words words) {
    words.insert(words.begin(), {cluster.dir() / "kubectl", "-n", ns});
    const os::Outcome outcome = Run(words);
    Succeeded(outcome);
    return outcome.err;
  };
  Apply(Deployment().Manifest());
  EXPECT_THAT(warnings_of({"label", "namespace", ns, "snug.dev/mode=inplace"}),
              HasSubstr("did you mean in-place?"));
  EXPECT_EQ(warnings_of({"label", "namespace", ns, "--overwrite", "snug.dev/mode=in-place"}), "");
  EXPECT_THAT(
      warnings_of({"annotate", "deploy/web", "snug.dev/min-mem=1Gi", "snug.dev/min-cpu=100"}),
      testing::AllOf(
          HasSubstr(
              "Warning: snug.dev/min-mem: Snug has no such key; did you mean snug.dev/min-memory?"),
          HasSubstr("did you mean 100m?")));
  ASSERT_EVENTUALLY(Events("BadAnnotation"),
                    testing::IsSupersetOf({HasSubstr("snug.dev/min-memory?"), HasSubstr("100m?")}));
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-deployment-web Off"));
  Kubectl({"annotate", "vpa/snug-deployment-web", "snug.dev/pasued=true"});
  ASSERT_EVENTUALLY(Kubectl({"events", "--for=vpa/snug-deployment-web"}),
                    HasSubstr("did you mean snug.dev/paused?"));

  const os::TemporaryFolder files = Must(os::TemporaryFolder::Create("snug-test"));
  Must(os::WriteFile(files.path() / "job.yaml",
                     R"({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"},
      "spec": {"suspend": true, "template": {"metadata": {"annotations": {"snug.dev/min-cpu": "1"}},
      "spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "none"}]}}}})"));
  EXPECT_THAT(warnings_of({"apply", "-f", files.path() / "job.yaml"}),
              HasSubstr("no effect on a pod or template"));

  Apply(Vpa{.mode = "Off"}.Manifest());
  EXPECT_THAT(warnings_of({"annotate", "vpa/web", "snug.dev/profile=laen"}), HasSubstr("lean?"));
  ASSERT_EVENTUALLY(Kubectl({"events", "--for=vpa/web"}), HasSubstr("did you mean lean?"));

  Apply(R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
      "metadata": {"name": "rollouts.argoproj.io"}, "spec": {"group": "argoproj.io", "scope": "Namespaced",
      "names": {"kind": "Rollout", "plural": "rollouts"}, "versions": [{"name": "v1alpha1", "served": true,
        "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}})");
  ASSERT_EVENTUALLY(Kubectl({"apply", "-f", "-"}, R"({"apiVersion": "argoproj.io/v1alpha1",
      "kind": "Rollout", "metadata": {"name": "web"}})"),
                    HasSubstr("created"));
  EXPECT_THAT(warnings_of({"annotate", "rollout/web", "snug.dev/min-mem=1Gi"}),
              HasSubstr("did you mean snug.dev/min-memory?"));

  cluster.Signal("mutator-0", SIGKILL);
  EXPECT_EQ(warnings_of({"annotate", "namespace", ns, "snug.dev/pause=true"}), "");
  cluster.Start("mutator-0");
  ASSERT_EVENTUALLY(Events("BadAnnotation"), testing::Contains(HasSubstr("but follows it")));
  ASSERT_EVENTUALLY(cluster.IsReady("mutator-0"), true);
}

TEST_F(EnrolmentTest, AVpaThatIsRefusedGetsAnEventAndIsTriedAgain) {
  Kubectl(
      {"create", "quota", "objects", "--hard=count/verticalpodautoscalers.autoscaling.k8s.io=0"});
  ASSERT_EVENTUALLY(Get("/api/v1", "resourcequotas/objects")["status"]["hard"].IsObject(), true);
  Apply(Deployment().Manifest());
  Enrol("recommend");
  ASSERT_EVENTUALLY(Events("NotEnrolled"), Contains(HasSubstr("quota: objects")));
  Kubectl({"delete", "quota", "objects"});
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-deployment-web Off"));
}

TEST_F(EnrolmentTest, SomebodyElsesVpaStillWinsWhenItIsMalformed) {
  Apply(Deployment().Manifest() + Vpa{.mode = "InPlace"}.Manifest());
  Kubectl({"patch", "vpa/web", "--subresource=status", "--type=merge", "-p",
           R"({"status": {"recommendation": {"containerRecommendations": [
               {"containerName": "app", "target": {"cpu": "1e30"}}]}}})"});
  ASSERT_EVENTUALLY(Events("Malformed"), ElementsAre(HasSubstr("target.cpu")));
  // One pass decides on both workloads.
  Apply(Deployment{.name = "api"}.Manifest());
  Enrol("in-place");
  ASSERT_EVENTUALLY(Target("snug-deployment-api"), testing::Ne("none"));
  EXPECT_THAT(Vpas(), ElementsAre("snug-deployment-api InPlace", "web InPlace"));
}

TEST_F(EnrolmentTest, SomebodyElsesVpaIsNeverChangedAndWinsUnlessItIsOff) {
  Deploy(Deployment(), "Off");
  Advise("3/3Gi");
  const std::string theirs = VpaNamed("web").root().Dump();
  Enrol("in-place");
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-deployment-web InPlace", "web Off"));
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("296m/511772986"));
  EXPECT_EQ(VpaNamed("web").root().Dump(), theirs);
  EXPECT_THAT(Snug({"report"}), testing::ContainsRegex("OTHER VPA.*\n.* 296m/488Mi +3/3Gi "));

  Apply(Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("web InPlace"));
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("3/3Gi"));
}

// The CRD of a VPA from before resizing in place, which also has no status subresource.
class OlderCrdTest : public EnrolmentTest {
 protected:
  OlderCrdTest() : EnrolmentTest({.time_scale = 3600, .crds = Folder()}) {}

  static os::Path Folder() {
    static const os::TemporaryFolder kFolder = Must(os::TemporaryFolder::Create("snug-test"));
    const std::string name = "verticalpodautoscalers.autoscaling.k8s.io.yaml";
    const std::string crd = Must(os::ReadFile(Build().Share("kustomize/crds/" + name)));
    Must(os::WriteFile(
        kFolder.path() / name,
        absl::StrReplaceAll(crd, {{", InPlaceOrRecreate, InPlace]", "]"},
                                  {"subresources:\n        status: {}", "subresources: {}"}})));
    return kFolder.path();
  }
};

TEST_F(OlderCrdTest, AModeThatItLacksStillWorksAndNobodyMayEvict) {
  EXPECT_THROW(Apply(Vpa().Manifest()), std::runtime_error);
  Apply(Deployment{.replicas = 2}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi"));
  const Words pods = PodUids();
  Enrol("in-place");
  ASSERT_EVENTUALLY(SizesInForce(), Each("296m/511772986"));
  EXPECT_THAT(Vpas(), ElementsAre("snug-deployment-web Initial"));
  EXPECT_EQ(PodUids(), pods);
  EXPECT_THAT(EventReasons(), testing::Not(Contains("Evicted")));

  Enrol("auto");
  ASSERT_EVENTUALLY(Snug({"explain", "deploy/web"}), HasSubstr("in mode InPlaceOrRecreate"));
  EXPECT_THAT(Vpas(), ElementsAre("snug-deployment-web Initial"));
  Enrol("initial");
  ASSERT_EVENTUALLY(Snug({"explain", "deploy/web"}), HasSubstr("in mode Initial"));
}

}  // namespace
}  // namespace snug::test
