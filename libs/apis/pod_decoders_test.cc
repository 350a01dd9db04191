#include <fstream>
#include <map>
#include <memory>
#include <set>

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <nlohmann/json.hpp>

#include "libs/apis/pod.h"
#include "libs/base/time.h"
#include "libs/testing/status.h"

// Each sample goes through both decoders, and together the samples must set every field of
// v1::Pod. So a new field fails here until a sample has it and both decoders read it.
namespace snug::test {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using nlohmann::json;

constexpr const char* kFullPod = R"({
  "metadata": {
    "namespace": "shop", "name": "db-0", "uid": "u1", "resourceVersion": "7", "generation": 3,
    "creationTimestamp": "2026-03-01T00:00:01Z", "deletionTimestamp": "2026-03-01T00:00:02Z",
    "labels": {"status.zeropod.ctrox.dev/app": "SCALED_DOWN"},
    "annotations": {
      "snug.dev/original-resources": "{\"app\":{\"requests\":{\"cpu\":\"3\"}},\"(pod)\":{\"limits\":{\"cpu\":\"9\"}}}",
      "snug.dev/sleep-floor": "{\"app\":{\"requests\":{\"cpu\":\"10m\"}}}",
      "zeropod.ctrox.dev/cpu-requests": "{\"app\":\"2\"}",
      "zeropod.ctrox.dev/memory-requests": "{\"app\":\"2Gi\"}",
      "pod.kubernetes.io/resizeResources": "{\"app\":{\"limits\":{\"cpu\":\"4\"}}}",
      "pod.kubernetes.io/resizePolicy": "{\"app\":\"Restart\"}",
      "vpaCpuStartupBoost/app": "{\"requests\":{\"cpu\":\"500m\"}}",
      "vpaObservedContainers": "app, log", "vpaInPlaceUpdated": "true"},
    "ownerReferences": [
      {"apiVersion": "apps.kruise.io/v1beta1", "kind": "StatefulSet", "name": "db", "uid": "u", "controller": true},
      {"apiVersion": "v1", "kind": "ConfigMap", "name": "other"}]},
  "spec": {
    "initContainers": [{"name": "setup"}, {"name": "mesh", "restartPolicy": "Always"}],
    "containers": [
      {"name": "app", "image": "hunter2/shop", "command": ["sh", "-c"], "args": ["java -Xmx1g -Dkey=hunter2"],
       "env": [{"name": "hunter2", "value": "hunter2"}], "ports": [{"hostPort": 80}],
       "resources": {"requests": {"cpu": "1500m", "memory": "1Gi"}, "limits": {"memory": "2Gi"}},
       "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "NotRequired"},
                        {"resourceName": "memory", "restartPolicy": "RestartContainer"}]},
      {"name": "log", "env": [{"name": "GOMEMLIMIT", "valueFrom": {"resourceFieldRef": {
        "containerName": "log", "resource": "limits.memory", "divisor": "1"}}}]}],
    "overhead": {"cpu": "50m"}, "resources": {"limits": {"cpu": "8"}},
    "nodeName": "node-1", "os": {"name": "windows"}, "schedulerName": "volcano",
    "priorityClassName": "high", "activeDeadlineSeconds": 60, "restartPolicy": "Never",
    "nodeSelector": {"pool": "big", "zone": "a"},
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
      {"matchExpressions": [{"key": "cores", "operator": "Gt", "values": ["4"]}],
       "matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["node-2"]}]}]}}},
    "tolerations": [{"key": "gpu", "value": "big", "effect": "NoSchedule"}, {"operator": "Exists"}]},
  "status": {
    "phase": "Running", "startTime": "2026-03-01T00:00:03Z", "reason": "Evicted",
    "message": "The node was low on resource: memory. Container app was using 900Mi, request is 0.",
    "conditions": [
      {"type": "Ready", "status": "True", "lastTransitionTime": "2026-03-01T00:00:04Z"},
      {"type": "PodResizePending", "reason": "Deferred", "lastTransitionTime": "2026-03-01T00:00:05Z"},
      {"type": "PodResizeInProgress", "reason": "Error", "lastTransitionTime": "2026-03-01T00:00:06Z"},
      {"type": "DisruptionTarget", "reason": "TerminationByKubelet", "lastTransitionTime": "2026-03-01T00:00:07Z"}],
    "allocatedResources": {"cpu": "7"}, "resources": {"limits": {"cpu": "7"}},
    "initContainerStatuses": [
      {"name": "setup", "state": {"terminated": {"reason": "OOMKilled", "finishedAt": "2026-03-01T00:00:08Z"}}},
      {"name": "mesh", "resources": {}, "state": {"running": {"startedAt": "2026-03-01T00:00:09Z"}}}],
    "containerStatuses": [
      {"name": "app", "restartCount": 2, "allocatedResources": {"cpu": "1"},
       "resources": {"requests": {"cpu": "900m"}}, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
       "lastState": {"terminated": {"reason": "OOMKilled", "startedAt": "2026-03-01T00:00:10Z",
                                    "finishedAt": "2026-03-01T00:00:11Z"}}}]}})";

constexpr const char* kPodWithNeeds = R"({
  "metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}},
  "spec": {
    "initContainers": [{"name": "setup", "ports": [{"hostPort": 53, "protocol": "UDP", "hostIP": "10.0.0.1"}]}],
    "affinity": {
      "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"topologyKey": "zone", "labelSelector": {}, "namespaces": ["bank"]}]},
      "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"topologyKey": "rack", "namespaceSelector": {}, "matchLabelKeys": ["release"], "labelSelector": {
          "matchLabels": {"app": "db"}, "matchExpressions": [{"key": "tier", "operator": "Exists"}]}}]}},
    "topologySpreadConstraints": [
      {"topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "maxSkew": 2, "minDomains": 3,
       "nodeAffinityPolicy": "Ignore", "nodeTaintsPolicy": "Honor"}],
    "resourceClaims": [{}],
    "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}},
                {"name": "scratch", "ephemeral": {}}, {"name": "logs", "hostPath": {}}]}})";

// Merge patches of the full pod, for what excludes or would hide something in it.
constexpr const char* kVariants[] = {
    "{}",
    R"({"metadata": null, "status": null, "spec": {"os": null, "resources": {"limits": {"cpu": null}}}})",
    R"({"metadata": {"labels": {"snug.dev/paused": "true"}}})",
    R"({"metadata": {"annotations": {"snug.dev/paused": "true"}}})",
    R"({"metadata": {"annotations": {"snug.dev/restore": "original"}}})",
    R"({"metadata": {"annotations": {"snug.dev/restore": "sleepers"}}})",
    R"({"metadata": {"annotations": {"kubernetes.io/config.mirror": ""}}, "spec": {"os": null}})",
    R"({"metadata": {"annotations": {"snug.dev/original-resources": "[]", "snug.dev/sleep-floor": "[]",
                                     "pod.kubernetes.io/resizePolicy": "[]"}}})",
    R"({"metadata": {"annotations": {"snug.dev/runtime": "go", "karpenter.sh/do-not-disrupt": "true"}}})",
    R"({"metadata": {"annotations": {"snug.dev/runtime": "rust"}}})",
    kPodWithNeeds,
    R"({"status": {"phase": "Succeeded", "containerStatuses": [
          {"name": "app", "state": {"terminated": {"finishedAt": "2026-03-01T00:00:12Z"}}}]}})",
    R"({"status": {"conditions": [{"type": "PodResizePending", "reason": "Infeasible"}]}})"};

std::vector<json> Samples() {
  std::vector<json> samples;
  for (const char* variant : kVariants)
    samples.emplace_back(json::parse(kFullPod)).merge_patch(json::parse(variant));
  samples.emplace_back(json::parse(kFullPod))["spec"]["volumes"] =
      std::vector(200, json{{"persistentVolumeClaim", {{"claimName", std::string(200, 'x')}}}});
  return samples;
}

const FieldDescriptor* FieldNamed(const Descriptor& type, const std::string& key) {
  if (key == "requiredDuringSchedulingIgnoredDuringExecution")
    return type.FindFieldByName("required");
  if (key == "hostIP") return type.FindFieldByName("host_ip");
  if (key == "nodeSelectorTerms") return type.FindFieldByName("terms");
  return type.FindFieldByCamelcaseName(key);
}

// Kubernetes encodes a map as a list of entries and a time as seconds, and wraps some values.
json AsOnTheWire(const json& value, const FieldDescriptor& field) {
  const std::string type = field.message_type() == nullptr ? "" : field.message_type()->name();
  if (type == "Time")
    return {{"seconds", absl::ToUnixSeconds(ParseTimestamp(value.get<std::string>()).value())}};
  if (type == "Quantity" && value.is_string()) return {{"text", value}};
  if (type == "Volume") {
    json volumes = json::array();
    for (json source : value) {
      const std::string name = source.value("name", "");
      source.erase("name");
      volumes.push_back({{"name", name}, {"source", source}});
    }
    return volumes;
  }
  if (type != "Pair" && type != "NamedQuantity") return value;
  json entries = json::array();
  for (const auto& [key, text] : value.items()) {
    entries.push_back(type == "Pair" ? json{{"key", key}, {"value", text}}
                                     : json{{"name", key}, {"quantity", {{"text", text}}}});
  }
  return entries;
}

// NOLINTNEXTLINE(misc-no-recursion): messages nest.
void Fill(const json& object, Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  for (const auto& [key, member] : object.items()) {
    const FieldDescriptor* field = FieldNamed(*message.GetDescriptor(), key);
    if (field == nullptr) throw std::runtime_error("wire.proto has no field for " + key);
    const json value = AsOnTheWire(member, *field);
    if (field->is_repeated() && field->message_type() != nullptr) {
      for (const json& item : value) Fill(item, *access.AddMessage(&message, field));
    } else if (field->is_repeated()) {
      for (const json& item : value) access.AddString(&message, field, item.get<std::string>());
    } else if (value.is_object()) {
      Fill(value, *access.MutableMessage(&message, field));
    } else if (value.is_string()) {
      access.SetString(&message, field, value.get<std::string>());
    } else if (value.is_boolean()) {
      access.SetBool(&message, field, value.get<bool>());
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
      access.SetInt32(&message, field, value.get<int32_t>());
    } else {
      access.SetInt64(&message, field, value.get<int64_t>());
    }
  }
}

// The generated classes are of the lite runtime and have no reflection, so this reads the schema.
std::string InProtobuf(const json& pod) {
  std::ifstream file(SNUG_WIRE_SCHEMA, std::ios::binary);
  google::protobuf::FileDescriptorSet files;
  if (!file || !files.ParseFromIstream(&file))
    throw std::runtime_error("cannot read " SNUG_WIRE_SCHEMA);
  google::protobuf::DescriptorPool pool;
  const google::protobuf::FileDescriptor* schema = pool.BuildFile(files.file(0));
  google::protobuf::DynamicMessageFactory factory;
  const std::unique_ptr<Message> message(
      factory.GetPrototype(schema->FindMessageTypeByName("Pod"))->New());
  Fill(pod, *message);
  return message->SerializeAsString();
}

// Notes each field of the message, and of those within it, and whether it has ever been set.
// NOLINTNEXTLINE(misc-no-recursion): messages nest.
void NoteFields(const Message& message, std::map<std::string, bool>& ever_set) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const int count = field->is_repeated() ? access.FieldSize(message, field)
                                           : static_cast<int>(access.HasField(message, field));
    ever_set[field->full_name()] |= count > 0;
    if (field->message_type() == nullptr) continue;
    for (int item = 0; item < count; ++item) {
      NoteFields(field->is_repeated() ? access.GetRepeatedMessage(message, field, item)
                                      : access.GetMessage(message, field),
                 ever_set);
    }
  }
}

v1::Pod FromJson(const json& pod) { return Must(apis::PodFromJson(Parsed(pod.dump()).root())); }

TEST(PodDecodersTest, GiveTheSameMessage) {
  for (const json& sample : Samples()) {
    EXPECT_EQ(Must(apis::PodFromProtobuf(InProtobuf(sample))).DebugString(),
              FromJson(sample).DebugString());
  }
}

TEST(PodDecodersTest, RefuseTheSamePods) {
  for (const char* container :
       {R"({"name": ""})", R"({"name": "app", "resources": {"limits": {"cpu": "lots"}}})"}) {
    json pod;
    pod["spec"]["containers"].push_back(json::parse(container));
    EXPECT_FALSE(apis::PodFromJson(Parsed(pod.dump()).root()).ok()) << container;
    EXPECT_FALSE(apis::PodFromProtobuf(InProtobuf(pod)).ok()) << container;
  }
}

// A plain pod with that merge patch.
v1::Pod FromBoth(const json& patch) {
  json pod = json::parse(R"({"spec": {"containers": [{"name": "app"}]}})");
  pod.merge_patch(patch);
  EXPECT_EQ(Must(apis::PodFromProtobuf(InProtobuf(pod))).DebugString(),
            FromJson(pod).DebugString());
  return FromJson(pod);
}

v1::Pod Annotated(const std::string& key, const std::string& value) {
  json patch = json::parse(kFullPod);
  patch["metadata"]["annotations"][key] = value;
  return FromBoth(patch);
}

TEST(PodDecodersTest, KeepAHintAndNoTextOfTheImageCommandOrEnvironment) {
  json object = json::parse(kFullPod);
  const v1::Pod pod = FromBoth(object);
  EXPECT_FALSE(pod.containers(0).has_runtime());
  EXPECT_EQ(pod.containers(2).runtime().heap_bytes(), 1 << 30);
  EXPECT_TRUE(pod.containers(3).runtime().heap_follows_limit());

  const auto is_discreet = testing::Not(testing::HasSubstr("hunter2"));
  json& app = object["spec"]["containers"][0];
  app["env"].push_back({{"name", "_JAVA_OPTIONS"}, {"value", "-Xmxhunter2"}});
  EXPECT_THAT(FromBoth(object).SerializeAsString(), is_discreet);
  app["resources"]["limits"]["cpu"] = "lots";
  for (const absl::Status& refusal : {apis::PodFromJson(Parsed(object.dump()).root()).status(),
                                      apis::PodFromProtobuf(InProtobuf(object)).status()})
    EXPECT_THAT(refusal.ToString(), testing::AllOf(testing::HasSubstr("cpu"), is_discreet));
}

TEST(PodDecodersTest, ReadAHugeNumberAsTheLargestAndKeepTheRest) {
  for (const std::string list :
       {"/spec/containers/0/resources/requests/", "/spec/containers/0/resources/limits/",
        "/spec/initContainers/0/resources/requests/", "/spec/overhead/", "/spec/resources/limits/",
        "/status/containerStatuses/0/allocatedResources/",
        "/status/containerStatuses/0/resources/requests/"}) {
    for (const char* name : {"cpu", "memory", "ephemeral-storage", "example.com~1gpu"}) {
      const auto with = [&](const char* text) {
        json pod = json::parse(kFullPod);
        pod[json::json_pointer(list + name)] = text;
        return FromBoth(pod).DebugString();
      };
      const std::string largest = with("9223372036854775807");
      for (const char* text : {"9223372036854775808", "10E", "1e30"})
        EXPECT_EQ(with(text), largest) << list << name << ": " << text;
    }
  }
}

TEST(PodDecodersTest, TheAnnotationOverridesTheHintUnlessItIsUnreadable) {
  const v1::Pod stated = Annotated("snug.dev/runtime", "app=none");
  EXPECT_EQ(stated.containers(2).runtime().ShortDebugString(), "stated: true");
  EXPECT_EQ(stated.containers(3).runtime().kind(), v1::RUNTIME_GO);
  const v1::Pod unreadable = Annotated("snug.dev/runtime", "rust");
  EXPECT_EQ(unreadable.runtime_error(),
            "annotation snug.dev/runtime: \"rust\" is not jvm, go, node, dotnet or none");
  EXPECT_EQ(unreadable.containers(2).runtime().kind(), v1::RUNTIME_JVM);
}

TEST(PodDecodersTest, ReadTheMarksAgainstDisruption) {
  for (const char* key : {"karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict"}) {
    for (const char* value : {"true", "True", "yes", "1", "1h30m"})
      EXPECT_EQ(Annotated(key, value).do_not_disrupt(), key) << value;
    for (const char* value : {"false", "", "0", "-5m"})
      EXPECT_EQ(Annotated(key, value).do_not_disrupt(), "") << value;
  }
  const char* key = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  for (const char* value : {"false", "FALSE", " no"})
    EXPECT_EQ(Annotated(key, value).do_not_disrupt(), key) << value;
  for (const char* value : {"true", "on-completion", ""})
    EXPECT_EQ(Annotated(key, value).do_not_disrupt(), "") << value;
}

TEST(PodDecodersTest, KnowWhatMakesAPodHardToPlace) {
  const auto is_hard = [](const char* spec) {
    return FromBoth({{"spec", json::parse(spec)}}).hard_to_place();
  };
  for (
      const char* spec :
      {R"({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}}})",
       R"({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}}})",
       R"({"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]})",
       R"({"initContainers": [{"name": "mesh", "ports": [{"hostPort": 80}]}]})",
       R"({"hostNetwork": true, "containers": [{"name": "app", "ports": [{}]}]})",
       R"({"volumes": [{}, {"persistentVolumeClaim": {}}]})", R"({"volumes": [{"ephemeral": {}}]})",
       R"({"resourceClaims": [{}]})",
       R"({"containers": [{"name": "app", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]})",
       R"({"resources": {"requests": {"hugepages-2Mi": "2Mi"}}})"})
    EXPECT_TRUE(is_hard(spec)) << spec;
  for (const char* spec :
       {R"({"affinity": {"podAntiAffinity": {}}, "hostNetwork": true, "volumes": [{}]})",
        R"({"topologySpreadConstraints": [{"whenUnsatisfiable": "ScheduleAnyway"}]})",
        R"({"containers": [{"name": "app", "ports": [{"hostPort": 0}], "resources": {"requests": {
            "cpu": "1", "memory": "1Gi", "ephemeral-storage": "1Gi", "nvidia.com/gpu": "0"}}}]})"})
    EXPECT_FALSE(is_hard(spec)) << spec;
}

TEST(PodDecodersTest, KnowWhichVolumesKeepAPodOnItsNode) {
  const auto has_storage = [](const char* volume, const char* safe) {
    json pod;
    pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"] =
        safe;
    pod["spec"]["volumes"].push_back(json::parse(volume));
    return FromBoth(pod).needs().has_local_storage();
  };
  EXPECT_TRUE(has_storage(R"({"name": "tmp", "emptyDir": {}})", "logs,tmp2"));
  EXPECT_FALSE(has_storage(R"({"name": "tmp", "emptyDir": {}})", "logs,tmp"));
  EXPECT_FALSE(has_storage(R"({"name": "tmp", "emptyDir": {"medium": "Memory"}})", ""));
}

TEST(PodDecodersTest, TooManyNeedsCostAPodNothingElse) {
  const v1::Pod pod = FromBoth(Samples().back());
  EXPECT_EQ(pod.needs().ShortDebugString(), "is_cut_short: true");
  EXPECT_TRUE(pod.hard_to_place());
  EXPECT_EQ(pod.meta().problem(), "");
  EXPECT_TRUE(pod.has_placement());

  json loner = json::parse(kPodWithNeeds);
  loner["spec"]["volumes"] = Samples().back()["spec"]["volumes"];
  EXPECT_EQ(FromBoth(loner).needs().terms().at(0).ShortDebugString(),
            "kind: POD_TERM_KIND_ANTI_AFFINITY topology_key: \"rack\" label_selector { } "
            "namespace_selector { }");
}

TEST(PodDecodersTest, TheSamplesSetEveryField) {
  std::map<std::string, bool> ever_set;
  for (const json& sample : Samples()) NoteFields(FromJson(sample), ever_set);
  std::set<std::string> never_set;
  for (const auto& [field, set] : ever_set) {
    if (!set) never_set.insert(field);
  }
  // No decoder sets these two. The watcher writes the first, and the planner the second.
  EXPECT_THAT(never_set,
              testing::ElementsAre("snug.v1.ObjectMeta.problem", "snug.v1.Pod.admission_summary"));
}

}  // namespace
}  // namespace snug::test
