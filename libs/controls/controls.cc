#include "libs/controls/controls.h"

#include <thread>

#include <absl/algorithm/container.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/kube/discovery.h"
#include "libs/kube/reflector.h"
#include "libs/rollout/budget_annotations.h"

namespace snug::runtime {

Controls::Controls(Service& service, bool keeps_lease)
    : service_(service),
      key_{.ns = service.options().ns, .name = apis::ControlsName(service.options().instance)},
      keeps_lease_(keeps_lease),
      paused_(
          service.registry().Gauge("snug_paused", "1 while the whole cluster is paused.").Add({})),
      stopped_until_(service.registry()
                         .Gauge("snug_shrinking_stopped_until_timestamp_seconds",
                                "Until when repeated undos keep every pod from shrinking.")
                         .Add({})),
      stopped_in_(service.registry().Gauge(
          "snug_namespace_shrinking_stopped_until_timestamp_seconds",
          "Until when repeated undos keep a namespace's pods from shrinking.")) {}

void Controls::Run(const std::stop_token& stop) {
  kube::Reflector lease(
      service_.client(), service_.registry(), kube::OneObject(apis::kLease, key_),
      {.project = kube::KeepJson,
       .replace =
           [this](const kube::Reflector::Objects& all) {
             Observe(all.empty() ? std::nullopt : std::optional(all.begin()->second));
           },
       .update = [this](const ObjectKey&, const auto& object) { Observe(object); }});
  const std::jthread watch([&] { lease.Run(stop); });
  // The API server may be upgraded under Snug.
  for (absl::Duration pause; wakeup_.WaitFor(pause, stop);) {
    absl::Status status = ReadAbilities(stop);
    status.Update(CreateLease(stop));
    if (!status.ok() && !stop.stop_requested())
      log::Warning("cannot read the cluster's controls", {status});
    pause = status.ok() ? absl::Minutes(5) : absl::Seconds(1);
  }
}

absl::Status Controls::Readiness() const {
  const MutexLock lock(mutex_);
  if (!lease_exists_ || (keeps_lease_ && !*lease_exists_))
    return absl::UnavailableError("has yet to read the Lease " + key_.ToString());
  return knows_abilities_ ? absl::OkStatus()
                          : absl::UnavailableError("has yet to read the API server's version");
}

Controls::State Controls::Get() const {
  const MutexLock lock(mutex_);
  return lease_exists_ && knows_abilities_ ? state_ : State{.paused = true};
}

rollout::ClusterBudgetState Controls::BudgetState() const {
  const MutexLock lock(mutex_);
  return budget_state_;
}

absl::Status Controls::Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                              const std::stop_token& stop) {
  constexpr int kAttempts = 5;
  const std::string path = apis::kLease.Path(key_);
  absl::Status status = absl::AbortedError("");
  const MutexLock lock(updating_);
  for (int attempt = 0; attempt < kAttempts && absl::IsAborted(status); ++attempt) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument lease,
                          service_.client().Fetch({.path = path, .stop = stop}));
    const rollout::ClusterBudgetState stored = rollout::BudgetStateOf(lease.root());
    rollout::ClusterBudgetState budget_state = stored;
    edit(budget_state);
    if (budget_state == stored) return absl::OkStatus();
    status = service_.client()
                 .Send({.method = "PATCH",
                        .path = path,
                        .body = rollout::BudgetStatePatch(lease.root(), budget_state),
                        .content_type = kube::kMergePatch,
                        .stop = stop})
                 .status();
  }
  return Annotate(status, "writing " + path);
}

void Controls::Observe(const std::optional<std::string>& lease) {
  const JsonDocument object = JsonDocument::Parse(lease.value_or("{}")).value_or(JsonDocument());
  Change([&] {
    mutex_.AssertHeld();
    const State before = state_;
    lease_exists_ = lease.has_value();
    budget_state_ = rollout::BudgetStateOf(object.root());
    // The Lease goes with the namespace, and sleepers must not shrink again in the last moments.
    if (lease || !state_.uninstalling) apis::ReadControls(object.root(), state_);
    paused_.Set(state_.paused ? 1 : 0);
    stopped_until_.Set(static_cast<double>(absl::ToUnixSeconds(state_.shrinking_stopped_until)));
    ShowNamespaceStops(before);
  });
  if (!lease && keeps_lease_) wakeup_.Notify();
}

void Controls::ShowNamespaceStops(const State& before) {
  for (const auto& [ns, until] : before.shrinking_stopped_in) {
    if (!state_.shrinking_stopped_in.contains(ns))
      stopped_in_.Remove(&stopped_in_.Add({{"namespace", ns}}));
  }
  for (const auto& [ns, until] : state_.shrinking_stopped_in)
    stopped_in_.Add({{"namespace", ns}}).Set(static_cast<double>(absl::ToUnixSeconds(until)));
}

absl::Status Controls::ReadAbilities(const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument version,
                        service_.client().Fetch({.path = "/version", .stop = stop}));
  SNUG_ASSIGN_OR_RETURN(
      const bool resizes,
      kube::Discovery(service_.client()).HasSubresource(apis::kPod, "resize", stop));
  Change([&] {
    mutex_.AssertHeld();
    if (!resizes && state_.resizes)
      log::Warning("this cluster does not resize pods in place, so they are sized at creation", {});
    knows_abilities_ = true;
    state_.resizes = resizes;
    apis::ReadVersion(version.root(), state_);
  });
  return absl::OkStatus();
}

absl::Status Controls::CreateLease(const std::stop_token& stop) {
  if (const MutexLock lock(mutex_); !keeps_lease_ || lease_exists_.value_or(true))
    return absl::OkStatus();
  const absl::Status status =
      service_.client()
          .Send({.method = "POST",
                 .path = apis::kLease.Path({.ns = key_.ns}),
                 .body = apis::Serialize({{"metadata", {{"name", key_.name}}}}),
                 .stop = stop})
          .status();
  // Another replica was first.
  return absl::IsAborted(status) ? absl::OkStatus() : status;
}

void Controls::Change(const std::function<void()>& change) {
  const State before = Get();
  {
    const MutexLock lock(mutex_);
    change();
  }
  if (Get() != before) on_change_();
}

}  // namespace snug::runtime
