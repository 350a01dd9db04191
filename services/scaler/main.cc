#include "libs/base/status.h"
#include "libs/runtime/service.h"
#include "services/scaler/api_server.h"
#include "services/scaler/field_scaler.h"
#include "services/scaler/scaler.h"

namespace snug::scaler {
namespace {

struct Options {
  sizing::Pace pace;
  factors::Permissions permissions;
  absl::Duration factor_interval = absl::Seconds(10);
  ApiServer::Options api;

  void AddTo(runtime::Flags& flags) {
    using factors::Permissions;
    flags.Add("--in-recommendation-bounds-eviction-lifetime-threshold", pace.pod_age,
              "Age from which a pod within the advice's bounds follows the target");
    flags.Add("--pod-update-threshold", pace.difference, 0, 100,
              "How far from the target such a pod must be");
    flags.Add("--evict-after-oom-threshold", pace.quick_oom,
              "A container that is OOM-killed this soon after starting follows the target at once");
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
    flags.Add("--api-cert-file", api.certificate_file,
              "Its certificate (default: a self-signed one, kept in a Secret)");
    flags.Add("--api-key-file", api.key_file, "That certificate's key");
  }
};

absl::Status Serve(runtime::Service& service, const Options& options) {
  const runtime::Options& common = service.options();
  runtime::Controller controller(service);
  bus::DecisionSender decisions(service.bus(), common.instance, service.name(), common.dry_run);
  SNUG_ASSIGN_OR_RETURN(const auto api, ApiServer::Create(service, options.api));
  const auto fields = std::make_unique<FieldScaler>(
      service, controller, decisions, options.permissions, common.Scaled(options.factor_interval));
  controller.AddTask(std::bind_front(&bus::DecisionSender::Run, &decisions));
  controller.AddTask(std::bind_front(&ApiServer::Run, api.get()));
  controller.AddReadiness(std::bind_front(&ApiServer::Readiness, api.get()));
  return Scaler(service, controller, decisions, options.pace.Faster(common.time_scale)).Serve();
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
