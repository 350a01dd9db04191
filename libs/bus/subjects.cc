#include "libs/bus/subjects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

namespace snug::bus {
namespace {

// NATS splits subjects at dots, and stores a published wildcard without complaint.
std::string Token(absl::string_view name) {
  if (name.empty()) return "_";
  std::string token;
  for (const char character : name) {
    const auto byte = static_cast<uint8_t>(character);
    if (absl::ascii_isalnum(byte) || character == '-') {
      token += character;
    } else {
      absl::StrAppend(&token, "_", absl::Hex(byte, absl::kZeroPad2));
    }
  }
  return token;
}

}  // namespace

std::string KindSubjects::Stream(uint64_t epoch) const {
  return absl::StrCat(instance, "_", kind, "_", epoch);
}

std::optional<uint64_t> KindSubjects::EpochOf(absl::string_view stream) const {
  uint64_t epoch = 0;
  if (!absl::ConsumePrefix(&stream, absl::StrCat(instance, "_", kind, "_")) ||
      !absl::SimpleAtoi(stream, &epoch)) {
    return std::nullopt;
  }
  return epoch;
}

std::string KindSubjects::AllOf(uint64_t epoch) const {
  return absl::StrCat(instance, ".state.", kind, ".", epoch, ".>");
}

std::string KindSubjects::Object(uint64_t epoch, const ObjectKey& key) const {
  return absl::StrCat(instance, ".state.", kind, ".", epoch, ".", Token(key.ns), ".",
                      Token(key.name));
}

// One token shorter than any object's subject.
std::string KindSubjects::Tick(uint64_t epoch) const {
  return absl::StrCat(instance, ".state.", kind, ".", epoch, ".tick");
}

std::string KindSubjects::TicksOfAnyEpoch() const {
  return absl::StrCat(instance, ".state.", kind, ".*.tick");
}

std::string KindSubjects::TickRequests() const { return absl::StrCat(instance, ".request.", kind); }

std::string OomStream(absl::string_view instance) { return absl::StrCat(instance, "_oom"); }

std::string UsageSubject(absl::string_view instance, absl::string_view ns) {
  return absl::StrCat(instance, ".usage.", Token(ns));
}

std::string UsageOfAnyNamespace(absl::string_view instance) {
  return absl::StrCat(instance, ".usage.*");
}

std::string SurveyRequests(absl::string_view instance) {
  return absl::StrCat(instance, ".survey.request");
}

std::string SurveyAnswers(absl::string_view instance, uint64_t id) {
  return absl::StrCat(instance, ".survey.", id);
}

std::string DecisionSubject(absl::string_view instance, absl::string_view ns) {
  return absl::StrCat(instance, ".decision.", ns.empty() ? "*" : Token(ns));
}

}  // namespace snug::bus
