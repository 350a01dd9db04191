#include "libs/apis/mistakes.h"

#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "libs/apis/fields.h"
#include "libs/apis/limit_settings.h"
#include "libs/base/go_json.h"
#include "libs/base/spelling.h"

namespace snug::apis {
namespace {

constexpr absl::string_view kPrefix = "snug.dev/";

// Where a key counts. Each counts on a namespace and on a workload.
struct Home {
  bool as_label = false;
  bool as_annotation = true;
  bool on_vpa = false;
  bool on_pod = false;
  bool is_for_users = true;
};

const std::map<std::string, Home>& Homes() {
  static const auto kHomes = [] {
    std::map<std::string, Home> all;
    for (const char* key : kEnrolmentAnnotations) all[key] = {};
    for (const char* key : kLimitAnnotations) all[key] = {.on_vpa = true};
    all[kModeLabel] = {.as_label = true, .as_annotation = false};
    all[kProfileAnnotation].on_vpa = all[kLimitsAnnotation].on_vpa = true;
    all[kRuntimeAnnotation].on_pod = true;
    all[std::string(kPaused)] = {.as_label = true, .on_vpa = true, .on_pod = true};
    all[std::string(kRestore)] = {.on_vpa = true, .on_pod = true};
    // Snug writes these, or its own manifests have them.
    for (const char* key : {kEnrolledLabel, kUpdateModeAnnotation, "snug.dev/original-resources",
                            "snug.dev/sleep-floor", "snug.dev/probe", "snug.dev/bus",
                            "snug.dev/instance", "snug.dev/service"})
      all[key] = {.is_for_users = false};
    return all;
  }();
  return kHomes;
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kLongest = 40;
  return absl::StrCat("\"", ShortUtf8(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...\"" : "\"");
}

// Also "snug.io/mode" and "snug/mode", but not the keys of sandbox.snug.dev.
bool IsMeantForSnug(absl::string_view key) {
  return absl::StartsWithIgnoreCase(key, "snug.") || absl::StartsWithIgnoreCase(key, "snug/");
}

std::string WhyUnknown(absl::string_view key) {
  std::vector<std::string> names;
  for (const auto& [known, home] : Homes()) {
    if (home.is_for_users) names.push_back(known.substr(kPrefix.size()));
  }
  const std::optional<std::string> nearest = NearestSpelling(key.substr(key.find('/') + 1), names);
  if (!nearest && absl::StrContains(key, "freez"))
    return absl::StrCat("Snug has no such key; did you mean ", kFrozenUntilAnnotation, "?");
  // Another product may have such a prefix.
  if (!nearest) return absl::StartsWith(key, kPrefix) ? "Snug has no such key" : "";
  return absl::StrCat("Snug has no such key", key == kPause ? ", but follows it" : "",
                      "; did you mean ", kPrefix, *nearest, "?");
}

std::string WhyMisplaced(absl::string_view key, const Home& home, bool is_label, Marked marked) {
  const char* sort = home.as_annotation ? "an annotation" : "a label";
  if ((marked == Marked::kPod && !home.on_pod) || (marked == Marked::kVpa && !home.on_vpa)) {
    return absl::StrCat("it has no effect on a ",
                        marked == Marked::kVpa ? "VPA" : "pod or template", "; make it ", sort,
                        " of the workload or its namespace");
  }
  const bool counts = is_label ? home.as_label : home.as_annotation;
  if (counts || (marked == Marked::kVpa && key == kProfileAnnotation)) return "";
  return absl::StrCat("it must be ", sort, ", not ", is_label ? "a label" : "an annotation");
}

std::string WhyNotMeant(absl::string_view key, absl::string_view text) {
  constexpr int kMostBareCores = 100;
  v1::ObjectMeta read;
  ReadPause(key, text, /*is_label=*/false, read);
  if (key == kPaused && text != "true" && text != "false") {
    return absl::StrCat(Quoted(text), " is not true or false, and ",
                        read.paused() ? "pauses" : "does not pause");
  }
  if (key == kRestore && read.paused() && read.restore() == v1::RESTORE_UNSPECIFIED)
    return absl::StrCat(Quoted(text), " is not original or sleepers, and only pauses");
  if (key == kFrozenUntilAnnotation && ReadFrozenUntil(text) == absl::InfiniteFuture()) {
    return absl::StrCat(Quoted(text), " is not a time such as 2030-12-24T18:00:00Z",
                        "; nothing shrinks until that is mended");
  }
  if (key == kShrinkWindowAnnotation || key == kRestartWindowAnnotation) {
    if (const absl::Status status = TimeWindows::Parse(text).status(); !status.ok())
      return absl::StrCat(status.message(), "; the window stays closed until that is mended");
  }
  if (key == kMaxCpuAnnotation && !absl::EndsWith(text, "m")) {
    if (const auto most = Quantity::Parse(text); most.ok() && most->Units() >= kMostBareCores) {
      return absl::StrCat(Quoted(text), " means ", most->Units(), " cores; did you mean ",
                          text.substr(0, text.find_first_not_of("0123456789.")), "m?");
    }
  }
  return "";
}

// On a VPA or a pod. Enrolment reads those of a namespace or a workload.
std::string WhyUnreadable(const std::string& key, const std::string& text) {
  std::vector<std::string> words;
  if (key == kProfileAnnotation) words = ProfileNames();
  if (key == kLimitsAnnotation) words = {kRaiseOnly, kProportional};
  if (!words.empty() && !absl::c_linear_search(words, text))
    return absl::StrCat(Quoted(text), " is not ", absl::StrJoin(words, " or "),
                        DidYouMean(text, words));
  LimitSettings ignored;
  return std::string(ReadLimitSetting(key, text, ignored).message());
}

class Finder {
 public:
  // Tools copy a workload's labels into its template, so what `above` has too is no mistake.
  void Check(Marked marked, Json metadata, Json above = {}) {
    for (const char* field : {"labels", "annotations"}) {
      for (const auto& [key, value] : metadata[field].Members()) {
        if (IsMeantForSnug(key) && (!above[field][key] || above[field][key].Text() != value.Text()))
          CheckKey(key, value.Text(), field == absl::string_view("labels"), marked);
      }
    }
  }

  // A name that is like none in the template may be that of an injected container.
  void CheckSkipped(absl::string_view skipped, Json pod_spec) {
    constexpr size_t kMostNames = 32;
    std::vector<std::string> names;
    for (const char* field : {"containers", "initContainers"}) {
      for (const Json each : pod_spec[field].Items()) names.push_back(each["name"].String());
    }
    const std::vector<std::string> typed =
        absl::StrSplit(skipped, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
    if (names.size() > kMostNames || typed.size() > kMostNames) return;
    for (const std::string& name : typed) {
      const std::optional<std::string> nearest = NearestSpelling(name, names);
      if (nearest && !absl::c_linear_search(names, name) && !absl::c_linear_search(typed, *nearest))
        Add(kSkipAnnotation, absl::StrCat("the template has no container ", Quoted(name),
                                          "; did you mean ", *nearest, "?"));
    }
  }

  std::vector<std::string> Take() { return std::move(mistakes_); }

 private:
  static constexpr size_t kMostMistakes = 10;
  static constexpr int kMostKeys = 100;

  void CheckKey(absl::string_view key, absl::string_view value, bool is_label, Marked marked) {
    // Each costs a search for its spelling, and an object can have thousands.
    if (++keys_checked_ > kMostKeys) return;
    const auto home = Homes().find(std::string(key));
    if (home == Homes().end()) return Add(key, WhyUnknown(key));
    if (!home->second.is_for_users) return;
    std::string why = WhyMisplaced(key, home->second, is_label, marked);
    if (why.empty()) why = WhyNotMeant(key, value);
    if (why.empty() && (marked == Marked::kVpa || marked == Marked::kPod))
      why = WhyUnreadable(home->first, std::string(value));
    Add(key, why);
  }

  void Add(absl::string_view key, const std::string& why) {
    if (!why.empty() && mistakes_.size() < kMostMistakes)
      mistakes_.push_back(ShortUtf8(absl::StrCat(key, ": ", why)));
  }

  int keys_checked_ = 0;
  std::vector<std::string> mistakes_;
};

}  // namespace

std::vector<std::string> FindMistakes(Marked marked, Json object) {
  const Json metadata = object["metadata"];
  Finder finder;
  finder.Check(marked, metadata);
  if (marked != Marked::kWorkload) return finder.Take();
  const Json job = object["spec"]["jobTemplate"];
  const Json pod = (job ? job : object)["spec"]["template"];
  finder.Check(Marked::kPod, job["metadata"], metadata);
  finder.Check(Marked::kPod, pod["metadata"], metadata);
  finder.CheckSkipped(metadata["annotations"][kSkipAnnotation].Text(), pod["spec"]);
  return finder.Take();
}

}  // namespace snug::apis
