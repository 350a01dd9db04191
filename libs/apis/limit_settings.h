#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "libs/apis/enrolment.h"
#include "libs/apis/runtime_annotation.h"
#include "libs/base/time_windows.h"
#include "libs/resources/size.h"
#include "snug/v1/workload.pb.h"

namespace snug::apis {

// What the annotations in kLimitAnnotations say of a workload.
struct LimitSettings {
  QuantityMap max;
  // A new pod need not stay Guaranteed.
  bool burstable = false;
  Runtimes runtimes;
  // A request on whose utilisation an HPA scales stays at the template's.
  bool holds_under_hpa = false;
  // The key of a label, kByOrdinal or kByWorkload; empty if it is not set.
  std::string size_by;
  // When a pod may shrink, and when a shrink may restart or evict it. A window that cannot be read
  // never opens, which is no `error`, as growth and rescues must still pass.
  TimeWindows shrink_window;
  TimeWindows restart_window;
  // Why one of them could not be read; empty if all could.
  std::string error;
};

// Reads one of kLimitAnnotations into `settings`. Any other key changes nothing.
absl::Status ReadLimitSetting(const std::string& key, const std::string& text,
                              LimitSettings& settings);

// Of each annotation, the nearest counts. The policy's workload and namespace may be null.
LimitSettings LimitSettingsOf(const v1::SizingPolicy& policy, const v1::Workload* workload,
                              const v1::Namespace* ns);

// Whether a limit keeps its ratio to the request, instead of having its own rule. `own_advice` says
// that Snug's model, and a history of its own, stand behind the advice.
bool KeepsRatio(const v1::SizingPolicy& policy, const LimitSettings& settings,
                const v1::Container& container, Resource resource, bool own_advice);

// The end of a freeze. One that cannot be read never ends.
absl::Time ReadFrozenUntil(absl::string_view text);

// A minimum or a maximum, in the notation that it will be read back in. Zero is none.
absl::StatusOr<std::optional<Quantity>> ParseAmount(const std::string& text);

}  // namespace snug::apis
