#include "libs/apis/installation.h"

#include <absl/strings/numbers.h>

#include "libs/apis/fields.h"
#include "libs/apis/limit_settings.h"
#include "libs/base/time.h"

namespace snug::apis {

std::map<std::string, absl::Time> ReadTimes(Json object) {
  std::map<std::string, absl::Time> times;
  for (const auto& [name, time] : object.Members())
    times[std::string(name)] = ParseTimestamp(time.Text()).value_or(absl::UnixEpoch());
  return times;
}

std::map<std::string, absl::Time> ReadNamespaceStops(Json lease) {
  const absl::string_view text = lease["metadata"]["annotations"][kNamespaceStopsAnnotation].Text();
  return ReadTimes(JsonDocument::Parse(text).value_or(JsonDocument()).root());
}

void ReadControls(Json lease, ClusterState& state) {
  const v1::ObjectMeta meta = ReadMeta(lease);
  const Json annotations = lease["metadata"]["annotations"];
  state.paused = meta.paused();
  state.restore = meta.restore();
  state.frozen_until = ReadFrozenUntil(annotations[kFrozenUntilAnnotation].Text());
  state.uninstalling = annotations[kUninstallingAnnotation].Text() == "true";
  state.shrinking_stopped_until =
      ParseTimestamp(annotations[kStopAnnotation].Text()).value_or(absl::UnixEpoch());
  state.shrinking_stopped_in = ReadNamespaceStops(lease);
}

void ReadVersion(Json version, ClusterState& state) {
  constexpr int kLowersMemoryLimitsSince = 34;
  constexpr int kResizesPodLevelSince = 36;
  // Providers write the minor version as "33+".
  const absl::string_view text = version["minor"].Text();
  int minor = 0;
  if (!absl::SimpleAtoi(text.substr(0, text.find_first_not_of("0123456789")), &minor)) minor = 0;
  state.lowers_memory_limits = minor >= kLowersMemoryLimitsSince;
  state.resizes_pod_level = minor >= kResizesPodLevelSince;
}

}  // namespace snug::apis
