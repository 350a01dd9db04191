#include "services/recommender/enrolment/enroller.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/vpa.h"
#include "libs/base/hash.h"
#include "libs/base/status.h"
#include "libs/cluster_state/pod_groups.h"

namespace snug::recommender {
namespace {

constexpr const apis::Kind& kVpa = apis::kVerticalPodAutoscaler;

// A manifest's own VPA comes a moment after its workload.
constexpr absl::Duration kSettleTime = absl::Milliseconds(500);
// Pods may change all the time.
constexpr absl::Duration kPodDelay = absl::Seconds(2);
// How long the mirror may take to show a new object.
constexpr absl::Duration kEcho = absl::Seconds(5);
// A CRD may be upgraded.
constexpr absl::Duration kTryModeAgain = absl::Minutes(5);

// By the CRD's schema, or by the webhook of an upstream VPA that lacks the feature.
bool RefusesMode(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) &&
         absl::StrContains(absl::AsciiStrToLower(status.message()), "updatemode");
}

}  // namespace

Enroller::Enroller(const runtime::Environment& environment, runtime::Controls& controls)
    : environment_(environment),
      controls_(controls),
      queue_(environment.queues.Add("enrolment", std::bind_front(&Enroller::Reconcile, this))),
      view_(environment.source, [this](const ObjectKey& key) { Queue(key.ns); }),
      namespaces_(environment.source.AddWhole<v1::Namespace>(
          apis::kNamespace.Id(), [this](const ObjectKey& key) { Queue(key.name); })),
      pods_(environment.source.Add<v1::Pod>(apis::kPod.Id(),
                                            std::bind_front(&Enroller::OnPod, this))),
      histories_(environment.source.Add<v1::UsageSummary>(apis::kUsageHistory.Id())) {
  controls_.OnChange([this] {
    for (const auto& ns : namespaces_.ListAll()) Queue(ns->meta().name());
  });
}

void Enroller::Queue(const std::string& ns) {
  const runtime::Options& options = environment_.options;
  if (options.apis.contains("vpa") && options.IsVisible(kVpa.Id(), ns))
    queue_.Add({.ns = ns}, kSettleTime);
}

void Enroller::OnPod(const ObjectKey& key) {
  const MutexLock lock(mutex_);
  if (awaiting_pods_.contains(key.ns)) queue_.Add({.ns = key.ns}, kPodDelay);
}

cluster_state::EnrolmentPlan Enroller::Plan(const v1::Namespace& ns) {
  const std::string& name = ns.meta().name();
  PolicyList policies = view_.PoliciesIn(name);
  if (controls_.Get().uninstalling) {
    std::erase_if(policies,
                  [](const auto& each) { return !each->enrolled() || each->meta().deleting(); });
    return {.remove = std::move(policies)};
  }
  ObjectList<v1::Workload> all = view_.AllWorkloadsIn(name);
  absl::c_move(view_.CustomWorkloadsIn(name), std::back_inserter(all));

  std::optional<std::map<std::string, int64_t>> left;
  const auto histories_left = [&](const std::string& kind) {
    if (left) return (*left)[kind];
    left.emplace();
    for (const auto& history : histories_.List(name)) {
      const auto target = cluster_state::GroupTarget::Parse(history->target().name());
      if (target.group.empty() && view_.PoliciesFor({.ns = name, .name = target.workload}).empty())
        ++(*left)[history->target().kind()];
    }
    return (*left)[kind];
  };
  const auto pods_under = [&](const v1::ObjectRef& owner) {
    // Before the pods are read, so that none comes unnoticed in between.
    MutexLock lock(mutex_);
    awaiting_pods_.insert(name);
    lock.Unlock();
    return view_.PodsOf(name, owner, pods_);
  };
  cluster_state::EnrolmentPlan plan =
      cluster_state::PlanEnrolment(ns, all, policies,
                                   {.pods_under = pods_under,
                                    .histories_left = histories_left,
                                    .now = environment_.clock.Now(),
                                    .day = environment_.options.Scaled(absl::Hours(24))});
  const MutexLock lock(mutex_);
  if (!plan.awaits_pods) awaiting_pods_.erase(name);
  return plan;
}

absl::StatusOr<runtime::Requeue> Enroller::Reconcile(const ObjectKey& key,
                                                     const std::stop_token& stop) {
  if (!environment_.source.InSync() || !controls_.Readiness().ok()) return runtime::kSoon;
  const auto ns = namespaces_.Find({.name = key.ns});
  if (!ns || ns->meta().deleting() || !environment_.source.Holds(key.ns)) {
    const MutexLock lock(mutex_);
    awaiting_pods_.erase(key.ns);
    return runtime::kNever;
  }
  const cluster_state::EnrolmentPlan plan = Plan(*ns);

  absl::Status status;
  for (const cluster_state::EnrolmentFault& fault : plan.faults) Report(*ns, fault, stop);
  for (const auto& policy : plan.remove) {
    const absl::Status removed =
        environment_.writer.Delete(kVpa, policy->meta(), "it is enrolled no more", stop);
    if (!absl::IsNotFound(removed)) status.Update(removed);
  }
  for (const cluster_state::EnrolledVpa& vpa : plan.write) {
    const absl::Status written = Write(vpa, stop);
    status.Update(written);
    // A quota on objects, an admission policy or a missing CRD will not pass by itself.
    if (absl::IsPermissionDenied(written) || absl::IsFailedPrecondition(written) ||
        absl::IsNotFound(written))
      Report(*ns,
             {view_.WorkloadsIn(key.ns)(vpa.policy.target()), "NotEnrolled",
              std::string(written.message())},
             stop);
  }
  SNUG_RETURN_IF_ERROR(status);
  if (!plan.write.empty() && !environment_.writer.dry_run()) return kEcho;
  // No event says that an owner has grown old.
  return std::min(plan.faults.empty() ? runtime::kNever : kube::kEventLifetime,
                  plan.awaits_pods ? environment_.options.Scaled(absl::Hours(1)) : runtime::kNever);
}

absl::Status Enroller::Write(const cluster_state::EnrolledVpa& vpa, const std::stop_token& stop) {
  kube::Writer& writer = environment_.writer;
  const v1::ObjectMeta& meta = vpa.policy.meta();
  const bool is_new = meta.uid().empty();
  const auto body = std::bind_front(apis::EnrolledVpaToJson, vpa.policy, vpa.target_uid);
  const auto send = [&](bool mode_in_annotation) {
    const kube::Patch patch{.body = body(mode_in_annotation), .why = "enrolment"};
    return is_new ? writer.Create(kVpa, {.ns = meta.namespace_()}, patch, stop)
                  : writer.Apply(kVpa, meta, patch, stop);
  };
  const std::string deed = body(false);
  if (WasDone(deed)) return absl::OkStatus();

  const std::string refusal = absl::StrCat("refused ", apis::VpaModeName(vpa.policy.mode()));
  absl::Status status = send(WasDone(refusal));
  if (RefusesMode(status)) {
    NoteDone(refusal, kTryModeAgain);
    status = send(true);
  }
  if (status.ok()) NoteDone(deed, is_new && !writer.dry_run() ? kEcho : absl::Hours(1));
  return status;
}

void Enroller::Report(const v1::Namespace& ns, const cluster_state::EnrolmentFault& fault,
                      const std::stop_token& stop) {
  v1::ObjectMeta object = fault.workload ? fault.workload->meta() : ns.meta();
  if (fault.vpa) object = fault.vpa->meta();
  const std::string deed = object.uid() + fault.message;
  if (WasDone(deed)) return;
  NoteDone(deed, kube::kEventLifetime);
  // A namespace's Event goes into that namespace, where its users look.
  object.set_namespace_(ns.meta().name());
  apis::Kind kind = fault.vpa ? kVpa : apis::kNamespace;
  if (fault.workload) {
    const apis::Kind* built_in = workloads::FindKind(workloads::RefOf(*fault.workload));
    kind = built_in != nullptr ? *built_in
                               : apis::Kind{.api_version = fault.workload->api_version(),
                                            .name = fault.workload->kind()};
  }
  environment_.writer.Record(
      kind, object, {.warning = true, .reason = fault.reason, .message = fault.message}, stop);
}

bool Enroller::WasDone(const std::string& deed) {
  const MutexLock lock(mutex_);
  const auto found = done_until_.find(StableHash(deed));
  return found != done_until_.end() && environment_.clock.Monotonic() < found->second;
}

void Enroller::NoteDone(const std::string& deed, absl::Duration good_for) {
  const Instant now = environment_.clock.Monotonic();
  const MutexLock lock(mutex_);
  if (now >= next_sweep_) {
    std::erase_if(done_until_, [&](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + absl::Minutes(1);
  }
  done_until_[StableHash(deed)] = now + good_for;
}

}  // namespace snug::recommender
