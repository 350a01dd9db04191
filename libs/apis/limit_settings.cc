#include "libs/apis/limit_settings.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "libs/apis/kinds.h"
#include "libs/base/spelling.h"
#include "libs/base/status.h"
#include "libs/base/time.h"
#include "libs/resources/container_policy.h"

namespace snug::apis {
namespace {

bool IsLabelKey(absl::string_view key) {
  constexpr size_t kLongestName = 63;
  const size_t slash = key.find('/');
  if (slash != absl::string_view::npos && !IsObjectName(key.substr(0, slash))) return false;
  const absl::string_view name = slash == absl::string_view::npos ? key : key.substr(slash + 1);
  const auto is_alnum = [](char each) {
    return absl::ascii_isalnum(static_cast<unsigned char>(each));
  };
  return !name.empty() && name.size() <= kLongestName && is_alnum(name.front()) &&
         is_alnum(name.back()) && absl::c_all_of(name, [&](char each) {
           return is_alnum(each) || each == '-' || each == '_' || each == '.';
         });
}

absl::StatusOr<std::string> ParseSizeBy(absl::string_view text) {
  if (std::string word = absl::AsciiStrToLower(text); word == kByOrdinal || word == kByWorkload)
    return word;
  if (IsLabelKey(text)) return std::string(text);
  return Invalid("\"", text, "\" is not ordinal, workload, or the key of one label");
}

}  // namespace

absl::StatusOr<std::optional<Quantity>> ParseAmount(const std::string& text) {
  SNUG_ASSIGN_OR_RETURN(const Quantity amount, Quantity::Parse(absl::StripAsciiWhitespace(text)));
  if (amount < Quantity()) return Invalid("must not be negative");
  SNUG_ASSIGN_OR_RETURN(const Quantity stored, Quantity::Parse(amount.ToString()));
  return stored.IsZero() ? std::nullopt : std::optional(stored);
}

absl::Time ReadFrozenUntil(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  return text.empty() ? absl::UnixEpoch() : ParseTimestamp(text).value_or(absl::InfiniteFuture());
}

absl::Status ReadLimitSetting(const std::string& key, const std::string& text,
                              LimitSettings& settings) {
  if (key == kMaxCpuAnnotation || key == kMaxMemoryAnnotation) {
    SNUG_ASSIGN_OR_RETURN(const std::optional<Quantity> most, ParseAmount(text));
    const Resource resource = key == kMaxCpuAnnotation ? Resource::kCpu : Resource::kMemory;
    // "512m" is half a byte, and would shrink every request to nothing.
    if (resource == Resource::kMemory && most && most->Units() < int64_t{1} << 20)
      return Invalid("\"", text, "\" is less than 1Mi; write an amount such as 512Mi or 2Gi");
    Set(settings.max, NameOf(resource), most);
  } else if (key == kQosAnnotation) {
    const std::string qos = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
    if (qos != "burstable" && qos != "keep")
      return Invalid("\"", text, "\" is not keep or burstable",
                     DidYouMean(text, {"keep", "burstable"}));
    settings.burstable = qos == "burstable";
  } else if (key == kHpaAnnotation) {
    const std::string hpa = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
    if (hpa != "size" && hpa != "hold")
      return Invalid("\"", text, "\" is not size or hold", DidYouMean(text, {"size", "hold"}));
    settings.holds_under_hpa = hpa == "hold";
  } else if (key == kSizeByAnnotation) {
    SNUG_ASSIGN_OR_RETURN(settings.size_by, ParseSizeBy(absl::StripAsciiWhitespace(text)));
  } else if (key == kRuntimeAnnotation) {
    SNUG_ASSIGN_OR_RETURN(settings.runtimes, ParseRuntimes(text));
  } else if (key == kShrinkWindowAnnotation || key == kRestartWindowAnnotation) {
    (key == kShrinkWindowAnnotation ? settings.shrink_window : settings.restart_window) =
        TimeWindows::Parse(text).value_or(TimeWindows::Never());
  }
  return absl::OkStatus();
}

LimitSettings LimitSettingsOf(const v1::SizingPolicy& policy, const v1::Workload* workload,
                              const v1::Namespace* ns) {
  const std::array nearest_first{&policy.annotations(),
                                 workload != nullptr ? &workload->enrolment() : nullptr,
                                 ns != nullptr ? &ns->enrolment() : nullptr};
  LimitSettings settings;
  for (const char* key : kLimitAnnotations) {
    for (const EnrolmentAnnotations* annotations : nearest_first) {
      if (annotations == nullptr || annotations->empty() || !annotations->contains(key)) continue;
      if (const absl::Status status = ReadLimitSetting(key, annotations->at(key), settings);
          !status.ok())
        settings.error = absl::StrCat("annotation ", key, ": ", status.message());
      break;
    }
  }
  return settings;
}

bool KeepsRatio(const v1::SizingPolicy& policy, const LimitSettings& settings,
                const v1::Container& container, Resource resource, bool own_advice) {
  if (policy.limit_rule() == v1::LIMIT_RULE_RAISE_ONLY || settings.burstable) return false;
  // Such a heap would raise the request, the request the limit, and the limit the heap again.
  if (resource == Resource::kMemory && HintWith(settings.runtimes, container).heap_follows_limit())
    return false;
  return policy.limit_rule() == v1::LIMIT_RULE_PROPORTIONAL ||
         PolicyFor(policy, container.name()).asks_for_ratio() || !own_advice;
}

}  // namespace snug::apis
