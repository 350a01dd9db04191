#pragma once

#include <map>
#include <set>

#include "libs/base/mutex.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/cluster_state/policy_view.h"
#include "libs/controls/controls.h"
#include "libs/runtime/environment.h"

namespace snug::recommender {

// Keeps the VPAs that the label `snug.dev/mode` asks for. Its unit of work is a namespace.
class Enroller {
 public:
  Enroller(const runtime::Environment& environment, runtime::Controls& controls);

 private:
  void Queue(const std::string& ns);
  void OnPod(const ObjectKey& key);
  cluster_state::EnrolmentPlan Plan(const v1::Namespace& ns);
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  absl::Status Write(const cluster_state::EnrolledVpa& vpa, const std::stop_token& stop);
  void Report(const v1::Namespace& ns, const cluster_state::EnrolmentFault& fault,
              const std::stop_token& stop);

  // What was done lately is not repeated, though the mirror may not show it yet, or ever.
  bool WasDone(const std::string& deed);
  void NoteDone(const std::string& deed, absl::Duration good_for);

  const runtime::Environment& environment_;
  runtime::Controls& controls_;
  runtime::WorkQueue& queue_;
  const cluster_state::PolicyView view_;
  const cluster_state::Objects<v1::Namespace> namespaces_;
  const cluster_state::Objects<v1::Pod> pods_;
  const cluster_state::Objects<v1::UsageSummary> histories_;

  Mutex mutex_;
  // The namespaces in which a pod may make a workload of a custom owner.
  std::set<std::string> awaiting_pods_ ABSL_GUARDED_BY(mutex_);
  std::map<uint64_t, Instant> done_until_ ABSL_GUARDED_BY(mutex_);
  Instant next_sweep_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::recommender
