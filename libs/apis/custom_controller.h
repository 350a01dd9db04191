#pragma once

#include <absl/strings/match.h>

#include "libs/apis/kinds.h"
#include "libs/base/go_json.h"
#include "snug/v1/meta.pb.h"

namespace snug::apis {

// Keeps what it takes to read a controller, and to have it own a VPA. Only a pod or a custom
// kind needs that, and only the group of a custom kind has a dot.
inline void NoteCustomController(absl::string_view api_version, absl::string_view uid,
                                 v1::ObjectMeta& meta) {
  const bool is_custom = absl::StrContains(GroupOf(api_version), '.') ||
                         (api_version == kPod.api_version && meta.controller().kind() == kPod.name);
  meta.set_controller_api_version(is_custom ? ShortUtf8(api_version) : "");
  meta.set_controller_uid(is_custom ? ShortUtf8(uid) : "");
}

}  // namespace snug::apis
