#include <absl/strings/str_cat.h>
#include <google/protobuf/unknown_field_set.h>

#include "libs/apis/pod.h"
#include "libs/apis/prometheus.h"
#include "libs/base/links.h"
#include "libs/bus/messages.h"
#include "libs/forecast/advice.h"
#include "libs/kube/wire.h"
#include "snug/v1/saved_history.pb.h"
#include "tools/fuzz/targets.h"

namespace snug::fuzz {
namespace {

using kube::Encoding;

// A length-delimited field of protobuf.
std::string Field(int number, const std::string& bytes) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(number, bytes);
  std::string encoded;
  fields.SerializeToString(&encoded);
  return encoded;
}

std::string Enveloped(const std::string& message) {
  return std::string("k8s\0", 4) + Field(2, message);
}

std::string Framed(const std::string& event) {
  return std::string{0, 0, static_cast<char>(event.size() >> 8), static_cast<char>(event.size())} +
         event;
}

std::string PodInProtobuf() {
  const std::string cpu = Field(1, "cpu") + Field(2, Field(1, "250m"));
  const std::string note = Field(1, "zeropod.ctrox.dev/cpu-requests") + Field(2, R"({"app":"1"})");
  return Field(1, Field(1, "web") + Field(3, "shop") + Field(6, "7") + Field(12, note)) +
         Field(2, Field(2, Field(1, "app") + Field(8, Field(2, cpu)))) +
         Field(3, Field(1, "Running") + Field(8, Field(1, "app") + Field(10, cpu)));
}

void ReadPod(const kube::Object& object) {
  (object.json ? apis::PodFromJson(object.json) : apis::PodFromProtobuf(object.protobuf))
      .IgnoreError();
}

template <Encoding kEncoding>
bool FuzzWatch(absl::string_view input) {
  const auto events_in_chunks_of = [&](size_t size) {
    std::string events;
    kube::WatchStream stream;
    const auto note = [&](kube::EventType type, const kube::Object& object) {
      absl::StrAppend(&events, static_cast<int>(type), object.key.ToString(),
                      object.resource_version);
      ReadPod(object);
    };
    for (size_t at = 0; at < input.size(); at += size) {
      if (!stream.Feed(kEncoding, input.substr(at, size), note).ok()) break;
    }
    return events;
  };
  const std::string events = events_in_chunks_of(input.size());
  Require(events == events_in_chunks_of(7), "it does not matter where a stream is cut");
  return !events.empty();
}

bool FuzzList(absl::string_view input) {
  bool accepted = false;
  for (const Encoding encoding : {Encoding::kJson, Encoding::kProtobuf}) {
    Require(!kube::ErrorOf(500, encoding, input).ok(), "a failure is an error, whatever its body");
    accepted = kube::ReadListPage(encoding, input, ReadPod).ok() || accepted;
  }
  return accepted;
}

bool FuzzLink(absl::string_view input) {
  const std::optional<absl::string_view> link = bus::TextAt(input, LinkPathOf<v1::Pod>());
  v1::Pod pod;
  if (!bus::Decode(input, pod)) return false;
  Require(link.has_value(), "what protobuf can read has a link");
  const std::string published = bus::Encode(pod);
  Require(bus::TextAt(published, LinkPathOf<v1::Pod>()) == LinkOf(pod),
          "the link of a published pod is the name of its controller");
  return true;
}

std::string PodOnTheBus() {
  v1::Pod pod = apis::PodFromProtobuf(PodInProtobuf()).value();
  pod.mutable_meta()->mutable_controller()->set_name("web-5d9c");
  return bus::Encode(pod);
}

bool FuzzPrometheus(absl::string_view input) {
  const auto range = apis::ReadRange(200, input);
  return range.ok() && apis::PeakOf(*range).has_value();
}

constexpr absl::Time kSaved = absl::FromUnixSeconds(1'700'000'000);

// A history that is accepted must go on learning and advising.
bool FuzzHistory(absl::string_view input) {
  v1::SavedContainer saved;
  if (!saved.ParseFromString(std::string(input))) return false;
  bool accepted = false;
  for (const forecast::Model model : {forecast::Model::kSnug, forecast::Model::kVpa}) {
    absl::StatusOr<forecast::ContainerHistory> restored =
        forecast::ContainerHistory::Restore(saved, {.model = model});
    if (!restored.ok()) continue;
    accepted = true;
    const absl::Time later = kSaved + absl::Hours(5);
    restored->AddCpu("pod", 100, later);
    restored->AddMemory("pod", 1 << 20, later);
    restored->Refresh(later);
    forecast::WorkloadHistory history;
    history.emplace("app", *std::move(restored));
    forecast::Advise(history, {});
  }
  return accepted;
}

std::string SavedHistory(forecast::Model model) {
  forecast::ContainerHistory history({.model = model});
  for (int hour = 0; hour < 3; ++hour) {
    const absl::Time at = kSaved + absl::Hours(hour);
    history.AddCpu("pod", 250 + hour, at);
    history.AddMemory("pod", (300 + hour) << 20, at);
    history.Refresh(at);
  }
  v1::SavedContainer saved;
  history.Save(saved);
  return saved.SerializeAsString();
}

}  // namespace

Targets WireTargets() {
  const std::string pod = R"({"metadata":{"name":"web","namespace":"shop","resourceVersion":"7"}})";
  return {{"watch-json",
           FuzzWatch<Encoding::kJson>,
           {R"({"type":"ADDED","object":)" + pod + "}\n" +
            R"({"type":"ERROR","object":{"code":410}})" + "\n"}},
          {"watch-protobuf",
           FuzzWatch<Encoding::kProtobuf>,
           {Framed(Field(1, "MODIFIED") + Field(2, Field(1, Enveloped(PodInProtobuf()))))}},
          {"list",
           FuzzList,
           {Enveloped(Field(1, Field(2, "7") + Field(3, "next")) + Field(2, PodInProtobuf())),
            R"({"metadata":{"resourceVersion":"7","continue":"next"},"items":[)" + pod + "]}"}},
          {"link", FuzzLink, {PodOnTheBus()}},
          {"prometheus",
           FuzzPrometheus,
           {R"({"status":"success","data":{"resultType":"matrix","result":[
           {"metric":{"pod":"web"},"values":[[1700000000.5,"75"],[1700000300,"NaN"]]}]}})"}},
          {"history",
           FuzzHistory,
           {SavedHistory(forecast::Model::kSnug), SavedHistory(forecast::Model::kVpa)}}};
}

}  // namespace snug::fuzz
