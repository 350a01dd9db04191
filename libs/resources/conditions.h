#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <absl/time/time.h>

#include "snug/v1/policy.pb.h"
#include "snug/v1/record.pb.h"

namespace snug {

// The reason of a VPA's RecommendationProvided condition while Snug's own model, and a history of
// its own, stand behind the advice. Limits then have their own rule.
inline constexpr const char* kOwnAdviceReason = "SnugModel";
// The reason of LowConfidence while a history is long enough, but mostly of a weekend.
inline constexpr const char* kNoWorkingDayReason = "NoWorkingDay";

// The reason of the UseFillsLimit condition. Empty while the use may still be a real need.
const char* NameOf(v1::FillCause cause);

using ConditionList = google::protobuf::RepeatedPtrField<v1::Condition>;

// An object's next conditions. Those that are not mentioned stay as they are.
class Conditions {
 public:
  // What moves a condition's `lastTransitionTime`.
  enum class Transition : uint8_t { kStatus, kAnyChange };

  Conditions(const ConditionList& stored, absl::Time now,
             Transition transition = Transition::kStatus);

  void Set(const std::string& type, const std::string& status, const std::string& reason,
           const std::string& message);
  // For a condition that is either True or absent. It is absent without a message.
  void RaiseOrRemove(const std::string& type, const std::string& reason,
                     const std::string& message);
  void Remove(const std::string& type) { by_type_.erase(type); }

  // Sorted by type.
  ConditionList List() const;

 private:
  std::map<std::string, v1::Condition> by_type_;
  absl::Time now_;
  Transition transition_;
};

bool SameConditions(const ConditionList& a, const ConditionList& b);

}  // namespace snug
