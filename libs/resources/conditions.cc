#include "libs/resources/conditions.h"

#include <absl/algorithm/container.h>

namespace snug {

const char* NameOf(v1::FillCause cause) {
  switch (cause) {
    case v1::FILL_CAUSE_LEAK:
      return "Leak";
    case v1::FILL_CAUSE_CACHE:
      return "Cache";
    case v1::FILL_CAUSE_HEAP:
      return "Heap";
    default:
      return "";
  }
}

Conditions::Conditions(const ConditionList& stored, absl::Time now, Transition transition)
    : now_(now), transition_(transition) {
  for (const v1::Condition& condition : stored) by_type_[condition.type()] = condition;
}

void Conditions::Set(const std::string& type, const std::string& status, const std::string& reason,
                     const std::string& message) {
  v1::Condition& condition = by_type_[type];
  const bool reworded = condition.reason() != reason || condition.message() != message;
  if (condition.status() != status || (reworded && transition_ == Transition::kAnyChange)) {
    condition.set_changed_unix_seconds(absl::ToUnixSeconds(now_));
  }
  condition.set_type(type);
  condition.set_status(status);
  condition.set_reason(reason);
  condition.set_message(message);
}

void Conditions::RaiseOrRemove(const std::string& type, const std::string& reason,
                               const std::string& message) {
  if (message.empty()) {
    Remove(type);
  } else {
    Set(type, "True", reason, message);
  }
}

ConditionList Conditions::List() const {
  ConditionList list;
  for (const auto& [type, condition] : by_type_) *list.Add() = condition;
  return list;
}

bool SameConditions(const ConditionList& a, const ConditionList& b) {
  return absl::c_equal(a, b, [](const v1::Condition& x, const v1::Condition& y) {
    return x.SerializeAsString() == y.SerializeAsString();
  });
}

}  // namespace snug
