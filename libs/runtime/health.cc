#include "libs/runtime/health.h"

#include <grpc/support/log.h>

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::runtime {

Health::Health(Registry& registry)
    : registry_(registry),
      ready_(registry.Gauge("snug_ready", "1 while /readyz succeeds.").Add({})) {}

Health::~Health() {
  if (grpc_) grpc_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
}

absl::StatusOr<std::unique_ptr<Health>> Health::Start(Registry& registry, const Address& http,
                                                      const Address& grpc) {
  std::unique_ptr<Health> health(new Health(registry));
  const auto answer = [self = health.get()](const http::Incoming& request) {
    return self->Answer(request);
  };
  SNUG_ASSIGN_OR_RETURN(
      health->http_, Annotate(http::Server::Start({.address = http}, answer), "--metrics-address"));
  SNUG_RETURN_IF_ERROR(Annotate(health->StartGrpc(grpc), "--grpc-address"));
  return health;
}

absl::Status Health::StartGrpc(const Address& address) {
  gpr_set_log_function(
      [](gpr_log_func_args* entry) { log::Debug("gRPC", {{"text", entry->message}}); });
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  // Sharing the port would let another process answer for this one.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);

  builder.AddListeningPort(address.ToListenOn(), grpc::InsecureServerCredentials());
  // gRPC starts no server that has only its built-in health service. This one serves nothing.
  static grpc::CallbackGenericService unimplemented;
  builder.RegisterCallbackGenericService(&unimplemented);
  grpc_ = builder.BuildAndStart();
  if (!grpc_)
    return Invalid("cannot listen on ", address.ToString(),
                   ": in use, or not an address of this host");
  grpc_->GetHealthCheckService()->SetServingStatus(false);
  return absl::OkStatus();
}

void Health::SetReadiness(const absl::Status& readiness) {
  const MutexLock lock(mutex_);
  // Details after the first colon, such as the time that an attempt took, are no news.
  const auto gist = [](const absl::Status& status) {
    return status.message().substr(0, status.message().find(": "));
  };
  if (gist(readiness) != gist(readiness_)) {
    if (readiness.ok()) {
      log::Info("ready");
    } else {
      log::Info("not ready", {{"why", readiness.message()}});
    }
  }
  readiness_ = readiness;
  ready_.Set(readiness.ok() ? 1 : 0);
  grpc_->GetHealthCheckService()->SetServingStatus(readiness.ok());
}

http::Reply Health::Answer(const http::Incoming& request) {
  if (request.path == "/metrics") {
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = registry_.Render()};
  }
  if (request.path == "/healthz") return {.body = "ok\n"};
  if (request.path != "/readyz")
    return {.status = 404, .body = "try /metrics, /healthz or /readyz\n"};
  const MutexLock lock(mutex_);
  if (readiness_.ok()) return {.body = "ok\n"};
  return {.status = 503, .body = absl::StrCat(readiness_.message(), "\n")};
}

}  // namespace snug::runtime
