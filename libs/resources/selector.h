#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "snug/v1/placement.pb.h"
#include "snug/v1/workload.pb.h"

namespace snug {

// Whether the workload's selector matches the object's labels. An empty selector matches nothing.
bool Selects(const v1::Workload& workload, const v1::ObjectMeta& object);

using Selector = google::protobuf::RepeatedPtrField<v1::LabelRequirement>;

bool MeetsAll(const v1::ObjectMeta& object, const Selector& selector);

// Whether the scheduler may put such a pod on the node, room aside.
bool Allows(const v1::Placement& placement, const v1::Node& node);
// The same, but for the taints of a node that is unready or under pressure for a while. Those must
// not change the size of a pod.
bool AllowsOnceHealthy(const v1::Placement& placement, const v1::Node& node);
bool IsPassingTaint(absl::string_view key);

// kubectl's syntax, such as "app=web,tier in (a,b),!canary".
absl::StatusOr<Selector> ParseSelector(absl::string_view text);
std::string FormatSelector(const Selector& selector);

}  // namespace snug
