#include "services/watcher/harm_poller.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

#include "libs/apis/installation.h"
#include "libs/apis/kinds.h"
#include "libs/base/status.h"

namespace snug::watcher {
namespace {

// During a rollout, the replica that was started last speaks for all.
promql::Client::Options PrometheusIn(Json leases) {
  Json newest;
  for (const Json lease : leases["items"].Items()) {
    const Json metadata = lease["metadata"];
    if (lease["spec"]["holderIdentity"] &&
        metadata["creationTimestamp"].Text() >= newest["creationTimestamp"].Text())
      newest = metadata;
  }
  const Json annotations = newest["annotations"];
  promql::Client::Options options{
      .url = annotations[apis::kPrometheusAnnotation].String(),
      .insecure = annotations[apis::kPrometheusInsecureAnnotation].Text() == "true"};
  if (const Json matchers = annotations[promql::kMatchersAnnotation])
    options.matchers = {matchers.String()};
  return options;
}

}  // namespace

HarmPoller::HarmPoller(runtime::Service& service, const Clock& clock, promql::Client* prometheus)
    : service_(service),
      clock_(clock),
      own_(prometheus),
      polls_(service.registry().Counter(
          "snug_harm_polls_total", "Polls of Prometheus for throttling and kills, by result.")),
      cluster_(service.client()) {}

void HarmPoller::Run(const std::stop_token& stop) {
  while (wakeup_.WaitUntil(Instant::Never(), stop)) {
    const Instant started = Instant::Now();
    absl::StatusOr<promql::Harm> harm = Poll(stop);
    if (stop.stop_requested()) break;
    service_.SetAnnotation(apis::kHarmErrorAnnotation, harm.status().message());
    if (!harm.ok()) log::Warning("no throttling or kills from Prometheus", {harm.status()});
    const MutexLock lock(mutex_);
    latest_ = std::make_shared<promql::Harm>(std::move(harm).value_or(promql::Harm()));
    asked_at_ = started;
  }
}

std::shared_ptr<const promql::Harm> HarmPoller::Latest(absl::Duration max_age) const {
  const MutexLock lock(mutex_);
  if (latest_ && Instant::Now() - asked_at_ <= max_age) return latest_;
  return std::make_shared<promql::Harm>();
}

// No credentials go to an address from a Lease, which any of the services could have written.
absl::StatusOr<promql::Client*> HarmPoller::FindPrometheus(const std::stop_token& stop) {
  if (own_ != nullptr) return own_;
  const std::string labels = absl::StrCat("snug.dev/instance=", service_.options().instance,
                                          ",snug.dev/service=recommender");
  SNUG_ASSIGN_OR_RETURN(
      const JsonDocument leases,
      Annotate(service_.client().Fetch({.path = apis::kLease.Path({.ns = service_.options().ns}) +
                                                "?labelSelector=" + http::Escape(labels),
                                        .stop = stop}),
               "reading its Lease"));
  const promql::Client::Options options = PrometheusIn(leases.root());
  if (options.url.empty()) return nullptr;
  if (options.url != borrowed_options_.url || options.insecure != borrowed_options_.insecure ||
      options.matchers != borrowed_options_.matchers) {
    SNUG_ASSIGN_OR_RETURN(borrowed_, promql::Client::Create(options));
    borrowed_options_ = options;
  }
  return borrowed_.get();
}

absl::StatusOr<promql::Harm> HarmPoller::Poll(const std::stop_token& stop) {
  // Even under --time-scale, a rate needs a few scrapes.
  constexpr absl::Duration kShortestWindow = absl::Seconds(10);
  SNUG_ASSIGN_OR_RETURN(promql::Client* const prometheus,
                        Annotate(FindPrometheus(stop), "the recommender's Prometheus"));
  if (prometheus == nullptr) return promql::Harm();
  const absl::Duration window =
      std::max(service_.options().Scaled(promql::kHarmWindow), kShortestWindow);
  const auto ask_cluster = [&](const auto& nodes) { return cluster_.Read(nodes, stop); };
  auto harm = promql::PresentHarm(*prometheus, ask_cluster, clock_.Now(), window, stop);
  polls_.Add({{"result", harm.ok() ? "ok" : "error"}}).Increment();
  SNUG_RETURN_IF_ERROR(Annotate(
      harm.status(), own_ == nullptr ? "the recommender's Prometheus, asked without its credentials"
                                     : "its own Prometheus"));
  if (!harm->left_out.empty())
    log::Warning("no throttling or kills of some pods from Prometheus",
                 {{"cause", harm->left_out}});
  return std::move(harm->values);
}

}  // namespace snug::watcher
