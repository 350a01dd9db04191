#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/planner/inputs.h"
#include "libs/resources/conditions.h"
#include "snug/v1/placement.pb.h"

// Uneven pods of one workload fall into groups, each with a history and advice of its own.
namespace snug::cluster_state {

// Null if there is no such node.
using NodeLookup = std::function<std::shared_ptr<const v1::Node>(const std::string& name)>;

// A custom owner may have pods of several roles, which only their templates' sizes tell apart. This
// is the group of such a pod, such as "template:100m/512Mi". Empty if it cannot have one.
std::string TemplateGroupOf(const v1::Pod& pod);
// Sets the VPA's condition `UnlikePods`. It names a sole template too, so that the first pod of
// another role is told apart at admission.
void NoteTemplates(const std::set<std::string>& groups, Conditions& conditions);
// The pod's group if that condition says that the workload's advice is not for it.
std::string TemplateGroupUnder(const v1::SizingPolicy& policy, const v1::Pod& pod);

// Those that the pod's samples count for, the narrowest first: "node:worker-1" and "pool:general",
// or one such as "ordinal:0" or "role=leader". `size_by` is the value of `snug.dev/size-by`.
std::vector<std::string> GroupsOf(const v1::Pod& pod, const std::string& size_by,
                                  const NodeLookup& nodes);
// False if no pod of that controller has a group, which is far quicker to tell.
bool MayHaveGroups(const v1::ObjectMeta& pod, const std::string& size_by);

// A group's history is stored like a workload's, for a target whose name is "WORKLOAD/GROUP".
v1::ObjectRef TargetOfGroup(v1::ObjectRef workload, const std::string& group);
struct GroupTarget {
  std::string workload;
  // Empty if the name is a workload's.
  std::string group;

  static GroupTarget Parse(absl::string_view target_name);
  // Empty unless the group is that of one node.
  std::string Node() const;
  // Such a group has its own advice from the start, and never the workload's.
  bool IsOfTemplate() const;
};

// What the providers' labels say; empty if none does.
std::string NodePoolOf(const v1::Node& node);
std::string InstanceTypeOf(const v1::Node& node);

// Gives the inputs the group's advice, unless its history is too thin. Returns whether it did.
bool FollowGroup(const v1::Pod& pod, const std::string& group,
                 std::shared_ptr<const v1::UsageSummary> history, planner::PlanInputs& inputs);

}  // namespace snug::cluster_state
