#include "libs/base/status.h"
#include "libs/runtime/service.h"
#include "services/scaler/grpc/api_server.h"
#include "services/scaler/metrics/capacity_gauges.h"
#include "services/scaler/pods/pod_reconciler.h"
#include "services/scaler/simplescale/field_scaler.h"

namespace snug::scaler {
namespace {

struct Options {
  Settings settings;
  runtime::PlanningOptions planning;
  factors::Permissions permissions;
  absl::Duration factor_interval = absl::Seconds(10);
  ApiServer::Options api;

  void AddTo(runtime::Flags& flags) {
    using factors::Permissions;
    auto& [thresholds, per_workload, per_cluster] = settings;
    planning.AddTo(flags);
    flags.Add("--in-recommendation-bounds-eviction-lifetime-threshold", thresholds.pod_age,
              "Age from which a pod within the advice's bounds follows the target");
    flags.Add("--pod-update-threshold", thresholds.difference, 0, 100,
              "How far from the target such a pod must be");
    flags.Add("--evict-after-oom-threshold", thresholds.quick_oom,
              "A container that is OOM-killed this soon after starting follows the target at once");
    flags.Add("--shrink-watch", thresholds.watch,
              "How long one pod tries a smaller size before the others follow");
    flags.Add("--max-undos", per_cluster.max_rollbacks, 1, 1000,
              "Workloads with a shrink undone within an hour that stop all shrinking for six");
    flags.Add("--min-replicas", per_workload.min_replicas, 1, 1'000'000,
              "Restart no pod of a workload that has fewer");
    flags.Add("--eviction-tolerance", per_workload.tolerance, 0, 1,
              "The share of a workload's pods that restarts may leave unready");
    flags.Add("--eviction-rate-limit", per_cluster.restarts_per_second, -1, 100'000,
              "Evictions and restarts per second in the cluster; 0 or -1 for no limit");
    flags.Add("--eviction-rate-burst", per_cluster.restart_burst, 1, 100'000,
              "How many of them may go at once");
    flags.Add("--max-recovering-workloads", per_cluster.most_recovering, 1, 1000,
              "Workloads that may wait for a restarted pod at the same time");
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

Settings Faster(Settings settings, double factor) {
  settings.thresholds = settings.thresholds.Faster(factor);
  settings.per_cluster.restarts_per_second *= factor;
  return settings;
}

absl::Status Serve(runtime::Service& service, const Options& options) {
  const runtime::Options& common = service.options();
  runtime::Controller controller(service);
  bus::DecisionSender decisions(service.bus(), common.instance, service.name(), common.dry_run);
  SNUG_ASSIGN_OR_RETURN(const auto api, ApiServer::Create(service, options.api));
  runtime::Controls controls(service, /*keeps_lease=*/true);
  runtime::PlanningView view(controller.mirrors(), controls, options.planning);
  RecentUsage usage;
  const Context context{service,
                        controller,
                        controls,
                        view,
                        decisions,
                        usage,
                        Faster(options.settings, common.time_scale)};
  service.SetAnnotation(
      apis::kSettingsAnnotation,
      settings::ScalerSettings{.planning = options.planning,
                               .thresholds = context.settings.thresholds,
                               .restarts = context.settings.per_workload,
                               .apis = common.apis,
                               .vpa_namespace = common.vpa_namespace,
                               .ignored_vpa_namespaces = common.ignored_vpa_namespaces}
          .ToJson());
  const auto fields = std::make_unique<FieldScaler>(context, options.permissions,
                                                    common.Scaled(options.factor_interval));
  controller.AddTask(std::bind_front(&bus::DecisionSender::Run, &decisions));
  controller.AddTask(std::bind_front(&ApiServer::Run, api.get()));
  controller.AddReadiness(std::bind_front(&ApiServer::Readiness, api.get()));
  controller.AddTask(std::bind_front(&runtime::Controls::Run, &controls));
  controller.AddReadiness(std::bind_front(&runtime::Controls::Readiness, &controls));
  const auto capacity = std::make_unique<CapacityGauges>(context);
  return PodReconciler(context).Serve();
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
