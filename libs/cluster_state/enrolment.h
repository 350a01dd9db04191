#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "libs/planner/inputs.h"
#include "libs/workloads/owner_chain.h"

// Which VPAs the label `snug.dev/mode` asks for.
namespace snug::cluster_state {

// A label or an annotation that cannot be followed.
struct EnrolmentFault {
  // Null for the namespace, or for a VPA.
  std::shared_ptr<const v1::Workload> workload;
  std::string reason;
  std::string message;
  std::shared_ptr<const v1::SizingPolicy> vpa;
};

struct EnrolledVpa {
  // With the UID and version of the one that it replaces, if there is one.
  v1::SizingPolicy policy;
  std::string target_uid;
};

struct EnrolmentPlan {
  std::vector<EnrolledVpa> write;
  PolicyList remove;
  std::vector<EnrolmentFault> faults;
  // A custom owner will be enrolled if it gets a pod, or once it is older.
  bool awaits_pods = false;
};

// What tells a custom owner that stays from one that is made for a single run.
struct OwnerFacts {
  // Those that have the workload in their owner chain. If null, every custom workload is taken to
  // stay.
  std::function<PodList(const v1::ObjectRef&)> pods_under;
  // How many workloads of that kind have gone from the namespace and left a history.
  std::function<int64_t(const std::string& kind)> histories_left;
  absl::Time now;
  absl::Duration day = absl::Hours(24);
};

// What must change in one namespace. `workloads` are all that it has, built-in and custom, and so
// are `policies`, of both dialects.
[[nodiscard]] EnrolmentPlan PlanEnrolment(const v1::Namespace& ns,
                                          const ObjectList<v1::Workload>& workloads,
                                          const PolicyList& policies, const OwnerFacts& facts = {});

// One sentence for each of one object's labels and annotations whose value cannot be followed.
std::vector<std::string> UnreadableValues(const apis::EnrolmentAnnotations& annotations);

// The VPA that the workload would get in mode `recommend`, whether it is enrolled or not.
v1::SizingPolicy EnrolledPolicy(const v1::Namespace& ns, const v1::Workload& workload);

}  // namespace snug::cluster_state
