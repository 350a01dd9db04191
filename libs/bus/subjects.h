#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/strings/string_view.h>

#include "libs/base/object_key.h"

namespace snug::bus {

// The subjects and streams of one kind in one installation.
struct KindSubjects {
  std::string instance;
  std::string kind;

  std::string Stream(uint64_t epoch) const;
  // Nothing if the stream belongs to another kind or installation.
  std::optional<uint64_t> EpochOf(absl::string_view stream) const;

  std::string AllOf(uint64_t epoch) const;
  std::string Object(uint64_t epoch, const ObjectKey& key) const;
  std::string Tick(uint64_t epoch) const;
  std::string TicksOfAnyEpoch() const;
  std::string TickRequests() const;
};

std::string OomStream(absl::string_view instance);

std::string UsageSubject(absl::string_view instance, absl::string_view ns);
std::string UsageOfAnyNamespace(absl::string_view instance);

std::string SurveyRequests(absl::string_view instance);
std::string SurveyAnswers(absl::string_view instance, uint64_t id);

// An empty namespace matches all.
std::string DecisionSubject(absl::string_view instance, absl::string_view ns);

}  // namespace snug::bus
