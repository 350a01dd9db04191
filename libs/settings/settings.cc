#include "libs/settings/settings.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <absl/algorithm/container.h>
#include <google/protobuf/util/json_util.h>

#include "libs/base/status.h"

namespace snug {

google::protobuf::Duration ToProto(absl::Duration span) {
  google::protobuf::Duration message;
  message.set_seconds(absl::IDivDuration(span, absl::Seconds(1), &span));
  message.set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(span)));
  return message;
}

}  // namespace snug

namespace snug::settings {
namespace {

v1::Settings MakeDefaults() {
  v1::Settings settings;
  *settings.mutable_pod_age() = ToProto(absl::Hours(12));
  settings.set_pod_update_threshold(0.1);
  *settings.mutable_quick_oom() = ToProto(absl::Minutes(10));
  *settings.mutable_deferral_timeout() = ToProto(absl::Minutes(5));
  *settings.mutable_resize_timeout() = ToProto(absl::Hours(1));
  *settings.mutable_canary_window() = ToProto(absl::Minutes(2));
  *settings.mutable_blame_window() = ToProto(absl::Minutes(15));
  *settings.mutable_retry_delay() = ToProto(absl::Hours(24));
  *settings.mutable_shortest_rescue() = ToProto(absl::Hours(1));
  *settings.mutable_longest_rescue() = ToProto(absl::Hours(8 * 24));
  *settings.mutable_warm_up() = ToProto(absl::Hours(1));
  *settings.mutable_longest_cure() = ToProto(absl::Hours(6));
  *settings.mutable_start_timeout() = ToProto(absl::Minutes(5));
  settings.set_min_replicas(2);
  settings.set_eviction_tolerance(0.5);
  settings.set_restarts_per_second(0.2);
  settings.set_restart_burst(10);
  settings.set_max_recovering_workloads(10);
  settings.set_max_rollbacks(5);
  return settings;
}

}  // namespace

const std::shared_ptr<const v1::Settings>& Defaults() {
  static const auto kDefaults = std::make_shared<const v1::Settings>(MakeDefaults());
  return kDefaults;
}

v1::Settings Faster(v1::Settings settings, double factor) {
  const auto shorten = [factor](google::protobuf::Duration* field, int64_t least_seconds) {
    const absl::Duration window = FromProto(*field);
    *field = ToProto(std::max(window / factor, std::min(window, absl::Seconds(least_seconds))));
  };
  shorten(settings.mutable_pod_age(), 0);
  shorten(settings.mutable_quick_oom(), 0);
  shorten(settings.mutable_deferral_timeout(), 2);
  shorten(settings.mutable_resize_timeout(), 30);
  shorten(settings.mutable_canary_window(), 2);
  shorten(settings.mutable_blame_window(), 30);
  shorten(settings.mutable_retry_delay(), 300);
  shorten(settings.mutable_shortest_rescue(), 30);
  shorten(settings.mutable_longest_rescue(), 300);
  shorten(settings.mutable_longest_cure(), 30);
  shorten(settings.mutable_warm_up(), 30);
  shorten(settings.mutable_start_timeout(), 30);
  settings.set_restarts_per_second(settings.restarts_per_second() * factor);
  return settings;
}

bool Serves(const v1::Settings& settings, absl::string_view api) {
  return !absl::c_linear_search(settings.disabled_apis(), api);
}

bool ServesVpasIn(const v1::Settings& settings, const std::string& ns) {
  return (settings.vpa_namespace().empty() || settings.vpa_namespace() == ns) &&
         !absl::c_linear_search(settings.ignored_vpa_namespaces(), ns);
}

std::string ToJson(const v1::Settings& settings) {
  std::string text;
  // It fails only for a duration of over 10,000 years. The CLI then reports the broken text.
  std::ignore = google::protobuf::util::MessageToJsonString(settings, &text);
  return text;
}

absl::StatusOr<v1::Settings> FromJson(const std::string& text) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::Settings given;
  if (const auto status = google::protobuf::util::JsonStringToMessage(text, &given, options);
      !status.ok())
    return Invalid(status.message().as_string());
  // A plain merge would mix the seconds of one duration with the nanoseconds of another.
  v1::Settings settings = *Defaults();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::Settings::GetReflection()->ListFields(given, &fields);
  for (const auto* field : fields) v1::Settings::GetReflection()->ClearField(&settings, field);
  settings.MergeFrom(given);
  return settings;
}

}  // namespace snug::settings
