#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "snug/v1/settings.pb.h"

namespace snug {

inline absl::Duration FromProto(const google::protobuf::Duration& span) {
  return absl::Seconds(span.seconds()) + absl::Nanoseconds(span.nanos());
}
google::protobuf::Duration ToProto(absl::Duration span);

}  // namespace snug

namespace snug::settings {

const std::shared_ptr<const v1::Settings>& Defaults();

// Under --time-scale. Pods start and crash no faster for it, so the windows that wait for them have
// a minimum.
v1::Settings Faster(v1::Settings settings, double factor);

// `api` is a name that --apis takes, or empty for Kubernetes' own.
bool Serves(const v1::Settings& settings, absl::string_view api);
bool ServesVpasIn(const v1::Settings& settings, const std::string& ns);

std::string ToJson(const v1::Settings& settings);
// What another release does not publish keeps its default, and what it adds is ignored.
absl::StatusOr<v1::Settings> FromJson(const std::string& text);

}  // namespace snug::settings
