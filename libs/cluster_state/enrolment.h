#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/planner/inputs.h"
#include "libs/workloads/owner_chain.h"

// Which VPAs the label `snug.dev/mode` asks for.
namespace snug::cluster_state {

// A label or an annotation that cannot be followed.
struct EnrolmentFault {
  // Null for the namespace.
  std::shared_ptr<const v1::Workload> workload;
  std::string reason;
  std::string message;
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
};

// What must change in one namespace. `policies` are all that it has, of both dialects.
[[nodiscard]] EnrolmentPlan PlanEnrolment(const v1::Namespace& ns,
                                          const ObjectList<v1::Workload>& workloads,
                                          const PolicyList& policies);

// The VPA that the workload would get in mode `recommend`, whether it is enrolled or not.
v1::SizingPolicy EnrolledPolicy(const v1::Namespace& ns, const v1::Workload& workload);

}  // namespace snug::cluster_state
