#include "libs/apis/pod.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "libs/apis/pod_limits.h"
#include "libs/apis/pod_patch.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

json PodObject() {
  return json::parse(R"({
    "metadata": {"name": "web-0", "uid": "u1", "resourceVersion": "7",
                 "labels": {"status.zeropod.ctrox.dev/api": "SCALED_DOWN"}},
    "spec": {
      "initContainers": [{"name": "mesh", "restartPolicy": "Always"}],
      "containers": [
        {"name": "proxy", "resources": {}},
        {"name": "api", "env": [{"name": "PASSWORD", "value": "hunter2"}],
         "resources": {"requests": {"cpu": "2", "memory": "1Gi", "ephemeral-storage": "2Gi"}}}]}})");
}

absl::StatusOr<v1::Pod> Read(const json& object) {
  return apis::PodFromJson(Parsed(object.dump()).root());
}

v1::Pod WithAnnotation(const std::string& key, const std::string& value) {
  json object = PodObject();
  object["metadata"]["annotations"][key] = value;
  return Must(Read(object));
}

TEST(PodTest, KeepsOnlyWhatBearsOnSize) {
  const v1::Pod pod = WithAnnotation("example.com/note", "private");
  EXPECT_EQ(pod.containers(0).role(), v1::CONTAINER_ROLE_SIDECAR);
  EXPECT_EQ(pod.containers(1).activity(), v1::ACTIVITY_UNSPECIFIED);
  EXPECT_EQ(pod.containers(2).activity(), v1::ACTIVITY_ASLEEP);
  EXPECT_EQ(Show(pod.containers(2).resources()), "2/1Gi");
  EXPECT_THAT(pod.SerializeAsString(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(pod.SerializeAsString(), Not(HasSubstr("private")));
}

TEST(PodTest, SeesAnOomKillWhileTheContainerWaitsToRestart) {
  json object = PodObject();
  object["status"]["containerStatuses"] = json::parse(R"([{"name": "api", "state": {"waiting": {}},
      "lastState": {"terminated": {"reason": "OOMKilled", "finishedAt": "1970-01-01T00:01:00Z"}}}])");
  EXPECT_EQ(Must(Read(object)).containers(2).oom_kill().killed_unix_seconds(), 60);
}

TEST(PodTest, HasSucceededWhenItsLastContainerEndedUnlessItFailed) {
  json object = PodObject();
  object["status"]["containerStatuses"] = json::parse(R"([
      {"name": "api", "state": {"terminated": {"finishedAt": "1970-01-01T00:02:00Z"}}},
      {"name": "other", "state": {"terminated": {"finishedAt": "1970-01-01T00:01:00Z"}}}])");
  for (const auto& [phase, seconds] : {std::pair("Succeeded", 120), {"Failed", 0}}) {
    object["status"]["phase"] = phase;
    EXPECT_EQ(Must(Read(object)).succeeded_unix_seconds(), seconds);
  }
}

TEST(PodTest, ReadsRememberedRequestsInEverySpelling) {
  for (const auto& [note, want] :
       {std::pair(R"({"api":0.75,"gone":"1"})", "750m/-"),
        std::pair(R"({"api":" 250m "})", "250m/-"), std::pair(R"({"api":null})", "-/-"),
        std::pair(R"({"api":"0"})", "-/-")}) {
    const v1::Pod pod = WithAnnotation("zeropod.ctrox.dev/cpu-requests", note);
    EXPECT_EQ(pod.sleep_error(), "") << note;
    EXPECT_EQ(Show(pod.containers(2).awake_requests()), want) << note;
  }
}

TEST(PodTest, ReportsABadAnnotationAndKeepsThePod) {
  for (const char* note : {"oops", "", "[]", R"({"api":"1K"})", R"({"api":true})"}) {
    EXPECT_THAT(WithAnnotation("zeropod.ctrox.dev/cpu-requests", note).sleep_error(),
                HasSubstr("annotation zeropod.ctrox.dev/cpu-requests: "));
    EXPECT_NE(WithAnnotation("snug.dev/original-resources", note).original_error(), "") << note;
  }
}

TEST(PodTest, AnErrorThatQuotesHalfACharacterStillCrossesTheBus) {
  const v1::Pod pod = WithAnnotation("zeropod.ctrox.dev/cpu-requests",
                                     R"({"api":")" + std::string(63, 'x') + "é\"}");
  EXPECT_NE(pod.sleep_error(), "");
  EXPECT_TRUE(v1::Pod().ParseFromString(pod.SerializeAsString()));
}

TEST(PodTest, KeepsLittleOfWhatItsAuthorCanMakeHuge) {
  json object = PodObject();
  json& annotations = object["metadata"]["annotations"];
  annotations["vpaObservedContainers"] = "api, gone, api, other";
  annotations["snug.dev/runtime"] = std::string(100'000, 'x');
  object["metadata"]["ownerReferences"] = {
      {{"controller", true}, {"name", std::string(100'000, 'x')}}};
  v1::Pod pod = Must(Read(object));
  EXPECT_THAT(pod.observed_containers(), testing::ElementsAre("api", ""));
  EXPECT_LT(pod.ByteSizeLong(), 2000);
  EXPECT_EQ(pod.meta().problem(), "");

  for (int i = 0; i < 3000; ++i) object["spec"]["tolerations"].push_back({{"key", "key"}});
  pod = Must(Read(object));
  EXPECT_THAT(pod.meta().problem(), HasSubstr("over 16 KiB"));
  EXPECT_EQ(pod.meta().labels_size(), 1);

  for (int i = 0; i < 3000; ++i) object["metadata"]["labels"][std::to_string(i)] = "value";
  pod = Must(Read(object));
  EXPECT_LT(pod.ByteSizeLong(), 2000);
  EXPECT_EQ(Show(pod.containers(2).resources()), "2/1Gi");
}

TEST(PodTest, TextThatIsNotUtf8StillCrossesTheBus) {
  v1::Pod pod = RunningPod("1/1Gi");
  pod.mutable_meta()->mutable_controller()->set_kind("a\xff");
  pod.set_runtime_error("\xff");
  pod.mutable_placement()->add_terms()->add_labels()->add_values("\xff");
  apis::KeepWithinLimits(pod);
  EXPECT_TRUE(v1::Pod().ParseFromString(pod.SerializeAsString()));
  EXPECT_EQ(pod.meta().controller().kind(), "a�");
}

TEST(PodTest, NamesTheFieldOfAMalformedPod) {
  json object = PodObject();
  object["spec"]["containers"][1]["resources"]["requests"]["cpu"] = "lots";
  EXPECT_THAT(ErrorOf(Read(object)), HasSubstr(R"(container "api": requests.cpu: "lots" is not)"));
  EXPECT_THAT(ErrorOf(Read(json::array())), HasSubstr("spec.containers"));
}

TEST(PodTest, ReadsProtobuf) {
  const v1::Pod pod = Must(apis::PodFromProtobuf(absl::HexStringToBytes("0a060a0161320137")));
  EXPECT_EQ(pod.meta().name(), "a");
  EXPECT_EQ(pod.meta().resource_version(), "7");
  EXPECT_THAT(ErrorOf(apis::PodFromProtobuf("\x0a\x7f")), HasSubstr("protobuf"));
}

TEST(PodPatchTest, NotesListEveryRegularContainer) {
  const v1::Pod pod = Must(Read(PodObject()));
  EXPECT_EQ(apis::AnnotationsPatch(pod, pod), std::nullopt);
  v1::Pod planned = pod;
  *planned.mutable_containers(2)->mutable_awake_requests() = Amounts("2/-");
  EXPECT_EQ(json::parse(apis::AnnotationsPatch(pod, planned).value()), json::parse(R"({"metadata": {
      "uid": "u1", "resourceVersion": "7", "annotations": {
        "zeropod.ctrox.dev/cpu-requests": "{\"api\":\"2\",\"proxy\":\"0\"}",
        "zeropod.ctrox.dev/memory-requests": "{\"api\":\"0\",\"proxy\":\"0\"}"}}})"));
}

TEST(PodPatchTest, AResizeCarriesTheVersionAndOnlyWhatChanges) {
  const v1::Pod pod = Must(Read(PodObject()));
  v1::Pod planned = pod;
  *planned.mutable_containers(2)->mutable_resources() = Sizes("1m/1024Mi");
  EXPECT_EQ(json::parse(apis::ResizePatch(pod, planned)), json::parse(R"({
      "metadata": {"uid": "u1", "resourceVersion": "7"},
      "spec": {"containers": [{"name": "api", "resources": {"requests": {"cpu": "1m"}}}]}})"));
}

TEST(PodPatchTest, NoPatchNamesAHugeQuantityOfAnotherResource) {
  json object = PodObject();
  object["spec"]["containers"][1]["resources"]["limits"]["ephemeral-storage"] = "1e30";
  const v1::Pod pod = Must(Read(object));
  v1::Pod planned = pod;
  SetSize(*planned.mutable_containers(2)->mutable_resources(), Resource::kCpu, {Q("1"), Q("3")});
  for (const std::string& patch :
       {apis::ResizePatch(pod, planned),
        apis::AdmissionPatch(Parsed(object.dump()).root(), pod, planned)})
    EXPECT_THAT(patch, testing::AllOf(HasSubstr("limits"), Not(HasSubstr("ephemeral-storage"))));
}

TEST(PodPatchTest, AnAdmissionPatchAppliesWhicheverParentsExist) {
  for (const json& annotations : {json(), json::object(), json{{"keep", "me"}}}) {
    json object = PodObject();
    object["metadata"]["annotations"] = annotations;
    const v1::Pod pod = Must(Read(object));
    v1::Pod planned = pod;
    for (v1::Container& container : *planned.mutable_containers()) {
      *container.mutable_original() = Sizes(Show(container.resources()));
      *container.mutable_resources() = Sizes("5m/8Mi");
    }
    const JsonDocument document = Parsed(object.dump());
    const json patched =
        object.patch(json::parse(apis::AdmissionPatch(document.root(), pod, planned)));

    const v1::Pod admitted = Must(Read(patched));
    for (const v1::Container& container : admitted.containers()) {
      EXPECT_EQ(Show(container.resources()), "5m/8Mi");
      EXPECT_TRUE(container.has_original());
    }
    EXPECT_EQ(Show(admitted.containers(2).original()), "2/1Gi");
    EXPECT_TRUE(admitted.containers(2).resources().requests().contains("ephemeral-storage"));
    EXPECT_EQ(patched["metadata"]["annotations"].size(), annotations.size() + 1);
  }
}

}  // namespace
}  // namespace snug::test
