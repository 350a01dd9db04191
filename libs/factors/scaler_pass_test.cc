#include "libs/factors/scaler_pass.h"

#include <nlohmann/json.hpp>

#include "libs/apis/simplescale.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr const char* kCpu = "spec.template.spec.containers.0.resources.requests.cpu";

// One policy, "web-cpu", with wide bounds and the default windows, over the Deployment "a".
class ScalerPassTest : public testing::Test {
 protected:
  static json Deployment(const std::string& name, const json& cpu) {
    json object = {{"apiVersion", "apps/v1"},
                   {"kind", "Deployment"},
                   {"metadata", {{"name", name}}},
                   {"spec", {{"replicas", 4}}}};
    object["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = cpu;
    return object;
  }
  static json& CpuOf(json& deployment) {
    return deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"];
  }

  json& Policy() { return scaler["spec"]["policy"][0]; }
  json Entry() const {
    return scaler.at("status").at("resources").at(0).at("resourceFields").at(0);
  }
  v1::FieldScaler Scaler() const {
    return Must(apis::FieldScalerFromJson(Parsed(scaler.dump()).root()));
  }

  // Stores the status and, unless the scaler "crashes" there, makes the edits.
  void Pass(const json& factor, absl::Duration later = absl::ZeroDuration(), bool crash = false) {
    now += later;
    const v1::FieldScaler read = Scaler();
    const JsonDocument source = Parsed(json{{"data", {{"factor", factor}}}}.dump());
    const JsonDocument objects = Parsed(targets.dump());
    factors::Readings readings{.targets = objects.root().Items(), .others = others};
    for (const v1::FieldPolicy& policy : read.policies())
      readings.sources[policy.name()] = source.root();
    const factors::Pass pass = PlanPass(read, readings, permissions, 1, now);
    if (const auto patch = apis::StatusPatch(read, pass.status))
      scaler["status"] = json::parse(*patch)["status"];
    for (const factors::TargetEdits& edits : pass.targets) {
      for (json& target : targets) {
        if (!crash && target["metadata"]["name"] == edits.target.name())
          target = target.patch(json::parse(PatchOf(edits.edits)));
      }
    }
  }

  json Scaled(const json& value, const json& factor) {
    scaler.erase("status");
    targets = json::array({Deployment("a", value)});
    Pass(factor);
    return Cpu();
  }
  json Cpu() { return CpuOf(targets[0]); }

  std::string Failure(const std::string& type) const {
    for (const json& condition : scaler.at("status").at("conditions")) {
      if (condition["type"] == type && condition["status"] == "false") return condition["message"];
    }
    return "";
  }

  json scaler = json::parse(R"({"metadata": {"namespace": "shop", "name": "scaler"}, "spec": {
      "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment"},
      "policy": [{"name": "web-cpu", "field": "spec.template.spec.containers.0.resources.requests.cpu", "type": "cpu",
        "update": {"minAllowed": "1m", "maxAllowed": "1Ti"},
        "scaleFactorObject": {"apiVersion": "v1", "kind": "ConfigMap", "name": "f", "field": "data.factor"}}]}})");
  json targets = json::array({Deployment("a", "200m")});
  factors::Scalers others;
  factors::Permissions permissions;
  absl::Time now = kNow;
};

TEST_F(ScalerPassTest, MultipliesAndMovesOnlyOneTimer) {
  EXPECT_EQ(Scaled("400m", "1.25"), "500m");
  EXPECT_EQ(Entry()["scaleFactor"], "1.250000");
  EXPECT_EQ(Entry()["lastUpScaleTime"], "2026-03-02T00:00:00Z");
  EXPECT_EQ(Entry()["lastDownScaleTime"], "2026-03-01T23:54:59Z");
}

TEST_F(ScalerPassTest, IsExactAndRoundsByNotation) {
  EXPECT_EQ(Scaled("333Mi", "0.75"), "249Mi");
  EXPECT_EQ(Scaled("1Gi", 1.5), "1536Mi");
  EXPECT_EQ(Scaled("100m", "1.15"), "115m");
  EXPECT_EQ(Scaled("1e3", "1.0015"), "1001");
}

TEST_F(ScalerPassTest, ANumberStaysAWholeNumber) {
  Policy()["type"] = "replicas";
  Policy()["update"] = {{"maxAllowed", 10}};
  EXPECT_EQ(Scaled(4, "1.5"), 6);
  EXPECT_EQ(Scaled(3, "1.4"), 4);
  Policy()["update"] = {{"maxAllowed", "5k"}};
  EXPECT_EQ(Scaled(500, "2"), 1000);
  Policy().erase("update");
  EXPECT_EQ(Scaled(4, "1.5"), 2);
}

TEST_F(ScalerPassTest, ClampsToTheDefaultsOfItsType) {
  Policy()["update"] = json::object();
  EXPECT_EQ(Scaled("600m", "2.5"), "1");
  EXPECT_EQ(
      Failure("UpdatedFieldCondition"),
      "desiredValue(1500m) is bigger than max allowed value, so use max allowed instead of it");
}

TEST_F(ScalerPassTest, EachDirectionHasItsOwnWindow) {
  Scaled("100m", "2");
  Pass("2", absl::Minutes(2));
  EXPECT_EQ(Cpu(), "200m");
  EXPECT_EQ(Failure("EndCooldown"),
            "resource is cooldown, can not be update, web-cpu cannot upscale");
  Pass("0.5");
  EXPECT_EQ(Cpu(), "100m");
  EXPECT_EQ(Failure("EndCooldown"), "");
  Pass("2", absl::Minutes(3));
  EXPECT_EQ(Cpu(), "100m");
  Pass("2", absl::Seconds(1));
  EXPECT_EQ(Cpu(), "200m");
}

TEST_F(ScalerPassTest, AFactorOfOneClampsAtOnceAndMovesNoTimer) {
  Pass("2");
  Pass("0.5");
  const json before = Entry();
  Policy()["update"] = json::object();
  CpuOf(targets[0]) = "5m";
  Pass("1", absl::Seconds(5));
  EXPECT_EQ(Cpu(), "10m");
  EXPECT_EQ(Entry()["lastUpScaleTime"], before["lastUpScaleTime"]);
  EXPECT_EQ(Entry()["lastDownScaleTime"], before["lastDownScaleTime"]);
}

TEST_F(ScalerPassTest, KeepsValuesPerTargetAndAccumulatesEdits) {
  targets = json::array({Deployment("a", "100m"), Deployment("b", "300m")});
  json replicas = Policy();
  replicas.update({{"name", "replicas"}, {"field", "spec.replicas"}});
  scaler["spec"]["policy"].push_back(replicas);
  Pass("2");
  EXPECT_EQ(CpuOf(targets[0]), "200m");
  EXPECT_EQ(CpuOf(targets[1]), "600m");
  EXPECT_EQ(targets[1]["spec"]["replicas"], 8);
}

TEST_F(ScalerPassTest, ACrashAfterTheStatusNeitherLosesNorRepeatsTheStep) {
  Pass("2", absl::ZeroDuration(), /*crash=*/true);
  Pass("2", absl::Seconds(10));
  Pass("2", absl::Seconds(10));
  EXPECT_EQ(Cpu(), "400m");
  const json settled = scaler;
  CpuOf(targets[0]) = "50m";
  Pass("2", absl::Seconds(10));
  EXPECT_EQ(Cpu(), "400m");
  Pass("2", absl::Seconds(10));
  EXPECT_EQ(scaler, settled);
}

TEST_F(ScalerPassTest, NeverWritesAZeroForAFactorThatIsNoNumber) {
  for (const char* factor : {"NaN", "Inf", "0", "-2", "", "2k", "secret"}) {
    Pass(factor);
    Pass(factor);
    EXPECT_EQ(Cpu(), "200m");
    EXPECT_EQ(Entry()["desiredFieldValue"], "0");
    EXPECT_EQ(Failure("CheckPolicyFieldValue"),
              "policy web-cpu: data.factor is not a number from 0.000001 to 1000000");
  }
}

TEST_F(ScalerPassTest, EnforcesTheMode) {
  Policy()["update"]["mode"] = "onlyUpScale";
  EXPECT_EQ(Scaled("200m", "0.5"), "200m");
  EXPECT_EQ(Scaled("200m", "2"), "400m");
  Policy()["update"]["mode"] = "onlyDownScale";
  EXPECT_EQ(Scaled("200m", "2"), "200m");
}

TEST_F(ScalerPassTest, ABadPolicyIsNamedAndHoldsUpNoOther) {
  const json good = Policy();
  const std::pair<const char*, const char*> cases[] = {
      {R"({"type": "gpu"})", "spec.policy[0]: type"},
      {R"({"update": {"minAllowed": 3, "maxAllowed": 2}})",
       "minAllowed (3) is above maxAllowed (2)"},
      {R"({"update": {"upscaleWindow": "1d"}})", "upscaleWindow"},
      {R"({"update": {"mode": "up"}})", "update.mode"},
      {R"({"field": "spec.containers[name=a]"})", "field: the path"},
      {R"({"field": "spec.template.spec.securityContext.runAsUser"})", "--allow-scaled-field"},
      {R"({"field": "spec.template.spec.containers.7.resources.requests.cpu"})", "a: there is no"}};
  for (const auto& [change, cause] : cases) {
    scaler["spec"]["policy"] = {good, good};
    Policy().update(json::parse(change));
    Policy()["name"] = "bad";
    EXPECT_EQ(Scaled("200m", "2"), "400m") << change;
    EXPECT_THAT(Failure("UpdatedFieldCondition"), HasSubstr(cause));
  }
}

TEST_F(ScalerPassTest, ReadsFactorsOnlyWhereAllowedAndNeverFromSecrets) {
  const json good = Policy()["scaleFactorObject"];
  for (const auto& [change, cause] :
       {std::pair(R"({"kind": "Secret"})", "Secrets are never allowed"),
        std::pair(R"({"kind": "Pod"})", "--allow-factor-kind"),
        std::pair(R"({"name": "../secrets/f"})", "not the name of an object"),
        std::pair(R"({"namespace": "other"})", "--allow-factor-namespace")}) {
    (Policy()["scaleFactorObject"] = good).update(json::parse(change));
    EXPECT_EQ(Scaled("200m", "2"), "200m");
    EXPECT_THAT(Failure("GetScaleFactor"), HasSubstr(cause));
  }
  Must(permissions.AllowSourceNamespace("other"));
  EXPECT_EQ(Scaled("200m", "2"), "400m");
  EXPECT_FALSE(permissions.AllowSourceKind("v1/Secret").ok());
  EXPECT_FALSE(permissions.AllowField("v1/Secret:data.*").ok());
}

TEST_F(ScalerPassTest, DropsDepartedTargetsAndResetsAChangedPath) {
  Pass("2");
  Policy()["field"] = "spec.replicas";
  Pass("2");
  EXPECT_EQ(targets[0]["spec"]["replicas"], 8);
  EXPECT_EQ(Entry()["path"], "spec.replicas");
  targets = json::array();
  Pass("2");
  EXPECT_EQ(scaler["status"]["resources"], json::array());
}

TEST_F(ScalerPassTest, NamesANamelessPolicyAsUpstreamDoes) {
  Policy().update({{"name", ""}, {"field", "a"}});
  EXPECT_EQ(Scaler().policies(0).name(),
            "[12 193 117 185 192 241 182 168 49 195 153 226 105 119 38 97]");
}

TEST_F(ScalerPassTest, OfTwoScalersOfOneFieldTheOlderScalesIt) {
  others = {std::make_shared<v1::FieldScaler>(Scaler())};
  scaler["metadata"]["name"] = "second";
  EXPECT_EQ(Scaled("400m", "2"), "400m");
  EXPECT_THAT(Failure("UpdatedFieldCondition"), HasSubstr(std::string("already scales ") + kCpu));
}

TEST_F(ScalerPassTest, LeavesATargetThatAnotherWorkloadControls) {
  targets[0]["metadata"]["ownerReferences"][0] = {{"kind", "Deployment"}, {"controller", true}};
  Pass("2");
  EXPECT_EQ(Cpu(), "200m");
  EXPECT_THAT(Failure("UpdatedFieldCondition"), HasSubstr("a belongs to a Deployment"));
}

TEST_F(ScalerPassTest, RefusesMoreFieldsThanAStatusCanHold) {
  targets = std::vector(factors::kMostFields + 1, targets[0]);
  Pass("2");
  EXPECT_EQ(Cpu(), "200m");
  EXPECT_THAT(Failure("MatchedAllResource"), HasSubstr("more than 500"));
}

TEST_F(ScalerPassTest, AReappliedManifestKeepsTheScaledValueUnlessThatWouldBreakIt) {
  Pass("2");
  json applied = Deployment("a", "200m");
  const auto kept = [&](const json& stored) {
    return Describe(EditsToKeepScaled({std::make_shared<v1::FieldScaler>(Scaler())}, permissions,
                                      Parsed(applied.dump()).root(), Parsed(stored.dump()).root()));
  };
  EXPECT_THAT(kept(targets[0]), HasSubstr("from 200m to 400m"));
  EXPECT_EQ(kept(Deployment("a", "200m")), "");
  applied["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "300m";
  EXPECT_EQ(kept(targets[0]), "");
}

}  // namespace
}  // namespace snug::test
