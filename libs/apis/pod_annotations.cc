#include "libs/apis/pod_annotations.h"

#include <set>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <nlohmann/json.hpp>

#include "libs/apis/enrolment.h"
#include "libs/apis/fields.h"
#include "libs/apis/runtime_annotation.h"
#include "libs/base/json_text.h"
#include "libs/base/status.h"
#include "libs/resources/containers.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/size.h"
#include "libs/resources/whole_pod.h"

namespace snug::apis {
namespace {

using EntryReader = absl::FunctionRef<absl::Status(Json entry, v1::Container& container)>;

absl::string_view RequestsAnnotation(Resource resource) {
  return resource == Resource::kCpu ? kCpuRequestsAnnotation : kMemoryRequestsAnnotation;
}

// Each of these annotations is a JSON object by container name. Names that the pod lacks are
// ignored.
absl::Status ReadEntries(absl::string_view text, v1::Pod& pod, EntryReader read) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument note, JsonDocument::Parse(text));
  if (!note.root().IsObject()) return Invalid("not a JSON object");
  std::map<absl::string_view, Json> entries;
  for (const auto& [name, entry] : note.root().Members()) entries.emplace(name, entry);
  for (v1::Container& container : *pod.mutable_containers()) {
    if (const Json entry = entries[container.name()]) {
      SNUG_RETURN_IF_ERROR(Annotate(read(entry, container), container.name()));
    }
  }
  return absl::OkStatus();
}

void ReadAnnotation(AnnotationLookup annotation, absl::string_view key, v1::Pod& pod,
                    std::string& error, EntryReader read) {
  const std::optional<absl::string_view> text = annotation(key);
  if (!text) return;
  if (const absl::Status status = ReadEntries(*text, pod, read); !status.ok()) {
    error = absl::StrCat("annotation ", key, ": ", status.message());
  }
}

// The original of pod-level resources is kept beside those of the containers.
void ReadOriginals(AnnotationLookup annotation, v1::Pod& pod) {
  const bool has_pod_level = pod.has_pod_resources();
  if (has_pod_level) pod.add_containers()->set_name(kWholePod);
  ReadAnnotation(annotation, kOriginalAnnotation, pod, *pod.mutable_original_error(),
                 [](Json entry, v1::Container& container) {
                   return ReadRequirements(entry, *container.mutable_original());
                 });
  if (!has_pod_level) return;
  if (const v1::Container& whole = *pod.containers().rbegin(); whole.has_original())
    *pod.mutable_pod_original() = whole.original();
  pod.mutable_containers()->RemoveLast();
}

v1::Activity ReadActivity(const v1::ObjectMeta& meta, const v1::Container& container) {
  const auto label = meta.labels().find(absl::StrCat(kStatusLabelPrefix, container.name()));
  if (label == meta.labels().end() || !IsRegular(container)) return v1::ACTIVITY_UNSPECIFIED;
  if (label->second == "SCALED_DOWN") return v1::ACTIVITY_ASLEEP;
  return label->second == "RUNNING" ? v1::ACTIVITY_AWAKE : v1::ACTIVITY_UNSPECIFIED;
}

Quantity AwakeRequest(const v1::Container& container, Resource resource) {
  return Find(container.awake_requests(), NameOf(resource)).value_or(Quantity());
}

std::string WriteAwakeRequests(const v1::Pod& pod, Resource resource) {
  std::map<std::string, std::string> note;
  for (const v1::Container& container : pod.containers()) {
    if (IsRegular(container)) note[container.name()] = AwakeRequest(container, resource).ToString();
  }
  return JsonText(note);
}

// Each gives a container's entry in one annotation, or null for none.
nlohmann::json OriginalEntry(const v1::Container& container) {
  return container.has_original() ? WriteRequirements(container.original()) : nullptr;
}

nlohmann::json RaisedFloorEntry(const v1::Container& container) {
  if (container.raised_floor().empty()) return nullptr;
  return {{"requests", WriteQuantities(container.raised_floor())}};
}

nlohmann::json WantedEntry(const v1::Container& container) {
  return container.has_wanted() ? WriteRequirements(container.wanted()) : nullptr;
}

nlohmann::json RestartEntry(const v1::Container& container) {
  return container.wants_restart() ? nlohmann::json("Restart") : nlohmann::json();
}

std::optional<std::string> WriteAnnotation(const v1::Pod& pod,
                                           nlohmann::json (*entry_of)(const v1::Container&)) {
  nlohmann::json note;
  for (const v1::Container& container : pod.containers()) {
    if (nlohmann::json entry = entry_of(container); !entry.is_null())
      note[container.name()] = std::move(entry);
  }
  if (entry_of == &OriginalEntry && pod.has_pod_original())
    note[kWholePod] = WriteRequirements(pod.pod_original());
  return note.is_null() ? std::nullopt : std::optional(Serialize(note));
}

absl::Status ReadBoost(absl::string_view text, v1::Container& container) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument note, JsonDocument::Parse(text));
  container.set_boosted(true);
  return ReadRequirements(note.root(), *container.mutable_before_boost());
}

// Each of the pod's own names once. An empty one stands for all others.
void ReadObserved(absl::string_view list, v1::Pod& pod) {
  if (list.empty()) return;
  std::set<absl::string_view> unlisted;
  for (const v1::Container& container : pod.containers()) unlisted.insert(container.name());
  bool has_others = false;
  for (const absl::string_view name : absl::StrSplit(list, ", ", absl::SkipEmpty())) {
    if (unlisted.erase(name) > 0) {
      pod.add_observed_containers(std::string(name));
    } else {
      has_others = true;
    }
  }
  if (has_others) pod.add_observed_containers();
}

void ReadVpaAnnotations(AnnotationLookup annotation, v1::Pod& pod) {
  for (v1::Container& container : *pod.mutable_containers()) {
    const std::string key = absl::StrCat(kBoostAnnotationPrefix, container.name());
    const std::optional<absl::string_view> text = annotation(key);
    if (const absl::Status status = text ? ReadBoost(*text, container) : absl::OkStatus();
        !status.ok()) {
      pod.set_original_error(absl::StrCat("annotation ", key, ": ", status.message()));
    }
  }
  ReadObserved(annotation(kObservedAnnotation).value_or(""), pod);
  pod.set_resized_in_place(annotation(kInPlaceAnnotation) == "true");
}

void ReadRuntimes(AnnotationLookup annotation, v1::Pod& pod) {
  const std::optional<absl::string_view> text = annotation(kRuntimeAnnotation);
  if (!text) return;
  const absl::StatusOr<Runtimes> runtimes = ParseRuntimes(*text);
  if (!runtimes.ok()) {
    return pod.set_runtime_error(
        absl::StrCat("annotation ", kRuntimeAnnotation, ": ", runtimes.status().message()));
  }
  for (v1::Container& container : *pod.mutable_containers()) {
    if (const v1::RuntimeHint hint = HintWith(*runtimes, container); hint.stated())
      *container.mutable_runtime() = hint;
  }
}

bool Says(absl::string_view text, bool wanted) {
  bool value = false;
  return absl::SimpleAtob(absl::StripAsciiWhitespace(text), &value) && value == wanted;
}

// Karpenter also takes a duration, for which it spares a pod after its start. Snug spares such a
// pod for good.
void ReadDoNotDisrupt(AnnotationLookup annotation, v1::Pod& pod) {
  for (const char* key : {"karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict"}) {
    const std::optional<absl::string_view> text = annotation(key);
    absl::Duration span;
    if (text &&
        (Says(*text, true) || (absl::ParseDuration(*text, &span) && span > absl::ZeroDuration())))
      return pod.set_do_not_disrupt(key);
  }
  constexpr const char* kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  if (Says(annotation(kSafeToEvict).value_or(""), false)) pod.set_do_not_disrupt(kSafeToEvict);
}

void AddVpaChanges(const v1::Pod& pod, const v1::Pod& planned, AnnotationChanges& changes) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = planned.containers(i);
    if (container.boosted() == pod.containers(i).boosted()) continue;
    std::optional<std::string>& note =
        changes[absl::StrCat(kBoostAnnotationPrefix, container.name())];
    if (container.boosted()) note = Serialize(WriteRequirements(container.before_boost()));
  }
  if (!absl::c_equal(pod.observed_containers(), planned.observed_containers()))
    changes[std::string(kObservedAnnotation)] = absl::StrJoin(planned.observed_containers(), ", ");
  if (planned.admission_summary() != pod.admission_summary())
    changes[std::string(kUpdatesAnnotation)] = planned.admission_summary();
  if (planned.resized_in_place() && !pod.resized_in_place())
    changes[std::string(kInPlaceAnnotation)] = "true";
}

}  // namespace

void ReadAnnotations(AnnotationLookup annotation, v1::Pod& pod) {
  if (HasTooManyContainers(pod)) return;
  ReadVpaAnnotations(annotation, pod);
  ReadRuntimes(annotation, pod);
  ReadDoNotDisrupt(annotation, pod);
  if (annotation("kubernetes.io/config.mirror")) pod.set_fixed_size(true);
  for (v1::Container& container : *pod.mutable_containers()) {
    container.set_activity(ReadActivity(pod.meta(), container));
  }
  ReadOriginals(annotation, pod);
  ReadAnnotation(annotation, kWantedAnnotation, pod, *pod.mutable_wanted_error(),
                 [](Json entry, v1::Container& container) {
                   return ReadRequirements(entry, *container.mutable_wanted());
                 });
  ReadAnnotation(annotation, kRestartAnnotation, pod, *pod.mutable_wanted_error(),
                 [](Json entry, v1::Container& container) {
                   container.set_wants_restart(entry.Text() == "Restart");
                   return absl::OkStatus();
                 });
  ReadAnnotation(annotation, kRaisedFloorAnnotation, pod, *pod.mutable_sleep_error(),
                 [](Json entry, v1::Container& container) {
                   return ReadQuantities(entry, "requests", *container.mutable_raised_floor());
                 });
  for (const Resource resource : kResources) {
    ReadAnnotation(annotation, RequestsAnnotation(resource), pod, *pod.mutable_sleep_error(),
                   [&](Json entry, v1::Container& container) -> absl::Status {
                     SNUG_ASSIGN_OR_RETURN(const Quantity request, ReadQuantity(entry));
                     if (request.IsPositive()) {
                       Set(*container.mutable_awake_requests(), NameOf(resource), request);
                     }
                     return absl::OkStatus();
                   });
  }
}

AnnotationChanges NoteChanges(const v1::Pod& pod, const v1::Pod& planned) {
  AnnotationChanges changes;
  AddVpaChanges(pod, planned, changes);
  for (const auto& [key, entry_of] :
       {std::pair(kOriginalAnnotation, &OriginalEntry),
        std::pair(kRaisedFloorAnnotation, &RaisedFloorEntry),
        std::pair(kWantedAnnotation, &WantedEntry), std::pair(kRestartAnnotation, &RestartEntry)}) {
    if (auto note = WriteAnnotation(planned, entry_of); note != WriteAnnotation(pod, entry_of))
      changes[std::string(key)] = std::move(note);
  }
  const bool requests_changed = std::ranges::any_of(kResources, [&](Resource resource) {
    return WriteAwakeRequests(planned, resource) != WriteAwakeRequests(pod, resource);
  });
  if (requests_changed) {
    // zeropod's two annotations come as a pair, even if one holds only zeros.
    for (const Resource resource : kResources) {
      changes[std::string(RequestsAnnotation(resource))] = WriteAwakeRequests(planned, resource);
    }
  }
  return changes;
}

}  // namespace snug::apis
