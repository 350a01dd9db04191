#include "services/mutator/certificate_keeper.h"

#include <thread>

#include <absl/time/clock.h>

#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/bus/login.h"
#include "libs/kube/reflector.h"
#include "libs/runtime/certificate_secret.h"
#include "services/mutator/registration.h"

namespace snug::mutator {
namespace {

// Time for every API server to see a new caBundle.
constexpr absl::Duration kPropagation = absl::Seconds(2);

constexpr absl::Duration kRecheck = absl::Hours(1);

// Calls `notify` whenever the one object changes.
void WatchOne(runtime::Service& service, const apis::Kind& kind, const ObjectKey& key,
              const std::function<void()>& notify, const std::stop_token& stop) {
  kube::Reflector(service.client(), service.registry(), kube::OneObject(kind, key),
                  {.project = [](const kube::Object&) { return std::string(); },
                   .replace = [&](const auto&) { notify(); },
                   .update = [&](const auto&, const auto&) { notify(); }})
      .Run(stop);
}

}  // namespace

CertificateKeeper::CertificateKeeper(runtime::Service& service)
    : service_(service),
      name_(service.ObjectName()),
      expiry_(service.registry()
                  .Gauge("snug_certificate_expiry_timestamp_seconds",
                         "When the served certificate expires.")
                  .Add({})) {}

void CertificateKeeper::Run(http::Server& server, const std::stop_token& stop) {
  const auto notify = [this] { wakeup_.Notify(); };
  const std::jthread secret(
      [&] { WatchOne(service_, apis::kSecret, {service_.options().ns, name_}, notify, stop); });
  const std::jthread configuration(
      [&] { WatchOne(service_, apis::kMutatingWebhook, {.name = name_}, notify, stop); });

  Backoff backoff(absl::Milliseconds(100), absl::Seconds(5));
  for (absl::Duration pause; wakeup_.WaitFor(pause, stop);) {
    const absl::StatusOr<absl::Duration> again = Reconcile(server, stop);
    if (again.ok()) backoff.Reset();
    pause = again.ok() ? *again : backoff.Next();
    // A conflict is another replica doing the same work.
    if (!again.ok() && !absl::IsAborted(again.status()) && !stop.stop_requested()) {
      log::Warning("cannot keep the certificate", {again.status()});
    }
    const MutexLock lock(mutex_);
    if (!readiness_.ok()) readiness_ = Annotate(again.status(), "no certificate yet");
  }
}

bool CertificateKeeper::IsRegistered(absl::string_view path) const {
  const MutexLock lock(mutex_);
  return paths_.contains(std::string(path));
}

absl::Status CertificateKeeper::Readiness() const {
  const MutexLock lock(mutex_);
  return readiness_;
}

absl::StatusOr<absl::Duration> CertificateKeeper::Reconcile(http::Server& server,
                                                            const std::stop_token& stop) {
  const std::string path = apis::kMutatingWebhook.Path({.name = name_});
  SNUG_ASSIGN_OR_RETURN(JsonDocument configuration, service_.client().FetchIfExists(path, stop));
  std::vector<std::string> hosts = HostsOf(configuration.root());
  if (hosts.empty()) {
    log::Warning("new pods are not sized, as there is no MutatingWebhookConfiguration",
                 {{"name", name_}});
    hosts = {absl::StrCat(name_, ".", service_.options().ns, ".svc")};
  }
  SNUG_ASSIGN_OR_RETURN(const http::KeyPair stored, runtime::SharedKeyPair(service_, hosts, stop));

  std::vector<std::string> in_use = {stored.certificate};
  const bool switching = !served_.empty() && served_ != stored.certificate;
  if (switching) in_use.push_back(served_);
  if (std::optional<std::string> patch =
          TrustPatch(configuration.root(), in_use, "/" + bus::RandomToken())) {
    SNUG_ASSIGN_OR_RETURN(configuration,
                          service_.client().Fetch({.method = "PATCH",
                                                   .path = path,
                                                   .body = *std::move(patch),
                                                   .content_type = kube::kStrategicMergePatch,
                                                   .stop = stop}));
    log::Info("updated the webhook's configuration", {{"name", name_}});
  }
  {
    const MutexLock lock(mutex_);
    paths_ = PathsOf(configuration.root());
  }
  if (std::exchange(trusted_, stored.certificate) != stored.certificate)
    trusted_since_ = Instant::Now();
  if (served_ == stored.certificate) return kRecheck;

  const absl::Duration wait = trusted_since_ + kPropagation - Instant::Now();
  if (switching && wait > absl::ZeroDuration()) return wait;
  SNUG_ASSIGN_OR_RETURN(const absl::Time expiry, http::ExpiryOf(stored, hosts));
  SNUG_RETURN_IF_ERROR(server.UseCertificate(stored));
  served_ = stored.certificate;
  expiry_.Set(static_cast<double>(absl::ToUnixSeconds(expiry)));
  log::Info("serving a certificate", {{"expires", FormatSeconds(expiry)}});
  return kRecheck;
}

}  // namespace snug::mutator
