#include "libs/base/status.h"
#include "libs/bus/decisions.h"
#include "libs/bus/oom_log.h"
#include "libs/bus/usage.h"
#include "libs/controls/controls.h"
#include "libs/controls/settings_flags.h"
#include "libs/runtime/service.h"
#include "services/scaler/grpc/api_server.h"
#include "services/scaler/logs/log_keeper.h"
#include "services/scaler/metrics/capacity_gauges.h"
#include "services/scaler/metrics/forecaster.h"
#include "services/scaler/metrics/pool_gauges.h"
#include "services/scaler/pods/pod_reconciler.h"
#include "services/scaler/simplescale/field_scaler.h"

namespace snug::scaler {
namespace {

struct Options {
  v1::Settings settings = *settings::Defaults();
  factors::Permissions permissions;
  absl::Duration factor_interval = absl::Seconds(10);
  ApiServer::Options api;

  void AddTo(runtime::Flags& flags) {
    using factors::Permissions;
    AddAdmissionFlags(flags, settings);
    AddScalerFlags(flags, settings);
    flags.Add("--factor-interval", factor_interval, "Time between passes over a SimpleAutoScaler");
    flags.Add("--allow-scaled-field", "APIVERSION/KIND:PATH", "",
              "Let SimpleAutoScalers scale this field; * is any one segment; repeatable",
              std::bind_front(&Permissions::AllowField, &permissions));
    flags.Add("--allow-factor-kind", "APIVERSION/KIND", "",
              "Let them read factors from this kind; repeatable",
              std::bind_front(&Permissions::AllowSourceKind, &permissions));
    flags.Add("--allow-factor-namespace", "NAME", "",
              "Let them read factors from this namespace; repeatable",
              std::bind_front(&Permissions::AllowSourceNamespace, &permissions));
    flags.Add("--api-address", api.address, "Where to serve the gRPC API, with TLS");
    flags.Add("--api-max-connections", api.most_connections, 1, 1'000'000,
              "Connections that it takes at the same time");
    flags.Add("--api-cert-file", api.certificate_file,
              "Its certificate (default: a self-signed one, kept in a Secret)");
    flags.Add("--api-key-file", api.key_file, "That certificate's key");
  }
};

void FollowKills(runtime::Service& service, const runtime::Controller& controller,
                 PodReconciler& pods, const std::stop_token& stop) {
  // A replica that takes namespaces over reads the kills again.
  const auto generation = [&] { return controller.HeldPartitions().to_ullong(); };
  bus::OomLog(service.bus(), service.options().instance)
      .Follow(service.registry(), generation, std::bind_front(&PodReconciler::OnKill, &pods), stop);
}

absl::Status Serve(runtime::Service& service, const Options& options) {
  const runtime::Options& common = service.options();
  runtime::Controller controller(service);
  const runtime::Environment& environment = controller.environment();
  bus::DecisionSender decisions(service.bus(), common.instance, service.name(), common.dry_run);
  SNUG_ASSIGN_OR_RETURN(const auto api, ApiServer::Create(service, options.api));
  runtime::Controls controls(service, /*keeps_lease=*/true);
  cluster_state::ClusterView view(
      environment.source, environment.clock, [&] { return controls.Get(); },
      SettingsInForce(options.settings, common));
  RecentUsage usage;
  LogKeeper logs(environment, view);
  const Context context{environment,
                        controls,
                        view,
                        usage,
                        view.settings(),
                        std::bind_front(&bus::DecisionSender::Send, &decisions),
                        std::bind_front(&LogKeeper::NoteChange, &logs)};
  controller.OnHandOver([&](bus::Partitions partitions, const std::stop_token& lost) {
    // A successor's wake-ups wait for this.
    constexpr absl::Duration kPatience = absl::Seconds(2);
    logs.HandOver(partitions, controller.hand_over_writer(), kPatience, lost);
  });
  service.SetAnnotation(apis::kSettingsAnnotation, settings::ToJson(view.settings()));
  const auto fields =
      std::make_unique<FieldScaler>(context, service.client(), controller.discovery(),
                                    options.permissions, common.Scaled(options.factor_interval));
  controller.AddTask(std::bind_front(&bus::DecisionSender::Run, &decisions));
  controller.AddTask(std::bind_front(&ApiServer::Run, api.get()));
  controller.AddReadiness(std::bind_front(&ApiServer::Readiness, api.get()));
  controller.AddTask(std::bind_front(&runtime::Controls::Run, &controls));
  controller.AddReadiness(std::bind_front(&runtime::Controls::Readiness, &controls));
  const auto capacity = std::make_unique<CapacityGauges>(context, controller);
  Forecaster forecaster(context, controller, service.bus());
  const auto pools = std::make_unique<PoolGauges>(context, controller, service.bus());
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription surveys,
      service.bus().Subscribe(bus::SurveyRequests(common.instance),
                              std::bind_front(&Forecaster::OnSurveyRequest, &forecaster)));

  PodReconciler pods(context);
  controls.OnChange([&] { pods.OnClusterChange(); });
  controller.AddTask(
      [&](const std::stop_token& stop) { FollowKills(service, controller, pods, stop); });
  SNUG_ASSIGN_OR_RETURN(const bus::Subscription subscription,
                        bus::SubscribeToUsage(service.bus(), service.registry(), common.instance,
                                              std::bind_front(&PodReconciler::OnUsage, &pods)));
  return controller.Serve();
}

}  // namespace
}  // namespace snug::scaler

int main(int argc, char** argv) {
  snug::runtime::Service service(
      "scaler", "Applies plans to running pods, scales fields by factors, and serves the gRPC API.",
      9812);
  snug::scaler::Options options;
  options.AddTo(service.flags());
  return service.Main(argc, argv, [&] { return snug::scaler::Serve(service, options); });
}
