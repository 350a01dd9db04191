#include "libs/cluster_state/limit_settings.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "libs/base/status.h"

namespace snug::cluster_state {

absl::StatusOr<std::optional<Quantity>> ParseAmount(const std::string& text) {
  SNUG_ASSIGN_OR_RETURN(const Quantity amount, Quantity::Parse(absl::StripAsciiWhitespace(text)));
  if (amount < Quantity()) return Invalid("must not be negative");
  SNUG_ASSIGN_OR_RETURN(const Quantity stored, Quantity::Parse(amount.ToString()));
  return stored.IsZero() ? std::nullopt : std::optional(stored);
}

absl::Status ReadLimitSetting(const std::string& key, const std::string& text,
                              planner::LimitSettings& settings) {
  if (key == apis::kMaxCpuAnnotation || key == apis::kMaxMemoryAnnotation) {
    SNUG_ASSIGN_OR_RETURN(const std::optional<Quantity> most, ParseAmount(text));
    const Resource resource = key == apis::kMaxCpuAnnotation ? Resource::kCpu : Resource::kMemory;
    // "512m" is half a byte, and would shrink every request to nothing.
    if (resource == Resource::kMemory && most && most->Units() < int64_t{1} << 20)
      return Invalid("\"", text, "\" is less than 1Mi; write an amount such as 512Mi or 2Gi");
    Set(settings.max, NameOf(resource), most);
  } else if (key == apis::kQosAnnotation) {
    const std::string qos = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
    if (qos != "burstable" && qos != "keep")
      return Invalid("\"", text, "\" is not keep or burstable");
    settings.burstable = qos == "burstable";
  } else if (key == apis::kRuntimeAnnotation) {
    SNUG_ASSIGN_OR_RETURN(settings.runtimes, apis::ParseRuntimes(text));
  }
  return absl::OkStatus();
}

planner::LimitSettings LimitSettingsOf(
    std::initializer_list<const apis::EnrolmentAnnotations*> nearest_first) {
  planner::LimitSettings settings;
  for (const char* key : apis::kLimitAnnotations) {
    for (const apis::EnrolmentAnnotations* annotations : nearest_first) {
      if (annotations == nullptr || annotations->empty() || !annotations->contains(key)) continue;
      if (const absl::Status status = ReadLimitSetting(key, annotations->at(key), settings);
          !status.ok())
        settings.error = absl::StrCat("annotation ", key, ": ", status.message());
      break;
    }
  }
  return settings;
}

}  // namespace snug::cluster_state
