#include <atomic>

#include "libs/base/status.h"
#include "libs/controls/controls.h"
#include "libs/controls/settings_flags.h"
#include "libs/runtime/service.h"
#include "libs/telemetry/refusals.h"
#include "services/mutator/certificate_keeper.h"
#include "services/mutator/webhook.h"

namespace snug::mutator {
namespace {

absl::Status Serve(runtime::Service& service, http::Server::Options listen,
                   absl::Duration shutdown_delay, const v1::Settings& settings,
                   const factors::Permissions& permissions) {
  bus::Mirrors mirrors(service.bus(), service.registry(), service.options().instance,
                       service.options().IgnoredKinds(),
                       std::bind_front(&runtime::Options::IsVisible, &service.options()));
  bus::DecisionSender decisions(service.bus(), service.options().instance, service.name(),
                                service.options().dry_run);
  runtime::Controls controls(service, /*keeps_lease=*/false);
  const cluster_state::ClusterView view(
      mirrors, kSystemClock, [&] { return controls.Get(); },
      SettingsInForce(settings, service.options()));
  const Webhook webhook(service, mirrors, view, decisions, permissions);
  // Any replica answers for any namespace.
  mirrors.SetPartitions(bus::Partitions().set());
  listen.on_refusal = CountRefusals(service.registry(), "webhook");
  std::atomic<bool> leaving = false;
  CertificateKeeper keeper(service);
  const auto answer = [&](const http::Incoming& review) {
    // A stranger could read any namespace's advice, and use up its share of time.
    const bool is_stranger = !keeper.IsRegistered(review.path);
    if (is_stranger) listen.on_refusal("path");
    http::Reply reply = is_stranger ? http::Reply{.status = 404} : webhook.Answer(review);
    reply.keep_alive = !leaving;
    return reply;
  };
  SNUG_ASSIGN_OR_RETURN(const auto server,
                        Annotate(http::Server::Start(listen, answer), "--webhook-address"));
  const auto readiness = [&] {
    SNUG_RETURN_IF_ERROR(mirrors.EverSynced());
    SNUG_RETURN_IF_ERROR(controls.Readiness());
    return keeper.Readiness();
  };
  SNUG_RETURN_IF_ERROR(
      service.Serve({std::bind_front(&bus::Mirrors::Run, &mirrors),
                     std::bind_front(&bus::DecisionSender::Run, &decisions),
                     std::bind_front(&runtime::Controls::Run, &controls),
                     std::bind_front(&CertificateKeeper::Run, &keeper, std::ref(*server))},
                    readiness));

  // The Service takes a moment to stop sending connections here, and the API server would stay on
  // those that it has until one breaks under a review.
  leaving = true;
  os::Sleep(shutdown_delay, {});
  return absl::OkStatus();
}

}  // namespace
}  // namespace snug::mutator

int main(int argc, char** argv) {
  snug::runtime::Service service(
      "mutator", "An admission webhook that gives new pods their advised size.", 9813);
  // The one port that private managed clusters let the control plane reach.
  snug::http::Server::Options listen{.address = {.port = 10250}, .tls = true};
  service.flags().Add("--webhook-address", listen.address, "Where to serve the webhook");
  service.flags().Add("--webhook-share-port", listen.share_port,
                      "Let replicas on one host listen on the same port");
  absl::Duration shutdown_delay;
  service.flags().Add("--shutdown-delay", shutdown_delay,
                      "After SIGTERM, go on answering for this long, and close each connection");
  snug::v1::Settings settings = *snug::settings::Defaults();
  AddAdmissionFlags(service.flags(), settings);
  snug::factors::Permissions permissions;
  service.flags().Add("--allow-scaled-field", "APIVERSION/KIND:PATH", "",
                      "As for the scaler; repeatable",
                      std::bind_front(&snug::factors::Permissions::AllowField, &permissions));
  return service.Main(argc, argv, [&] {
    return snug::mutator::Serve(service, listen, shutdown_delay, settings, permissions);
  });
}
