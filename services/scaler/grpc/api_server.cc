#include "services/scaler/grpc/api_server.h"

#include <thread>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/os/input_file.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/certificate_secret.h"
#include "libs/telemetry/refusals.h"
#include "services/scaler/grpc/api_service.h"
#include "services/scaler/grpc/reflection_guard.h"

namespace snug::scaler {
namespace {

constexpr absl::Duration kCertificateRecheck = absl::Minutes(1);

void SetLimits(grpc::ServerBuilder& builder) {
  constexpr int kLargestRequest = 1 << 20;
  constexpr size_t kMostMemory = 256 << 20;
  constexpr int kMostThreads = 128;
  builder.SetMaxReceiveMessageSize(kLargestRequest);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostThreads).Resize(kMostMemory));
  for (const auto& [name, value] : {std::pair{GRPC_ARG_MAX_METADATA_SIZE, 64 << 10},
                                    {GRPC_ARG_MAX_CONCURRENT_STREAMS, 100},
                                    {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000},
                                    {GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000},
                                    {GRPC_ARG_KEEPALIVE_TIME_MS, 60'000},
                                    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000}})
    builder.AddChannelArgument(name, value);
}

}  // namespace

ApiServer::ApiServer(runtime::Service& service, Options options, os::Listener listener)
    : service_(service),
      options_(std::move(options)),
      listener_(std::move(listener)),
      on_refusal_(CountRefusals(service.registry(), "api")) {}

absl::StatusOr<std::unique_ptr<ApiServer>> ApiServer::Create(runtime::Service& service,
                                                             const Options& options) {
  if (options.certificate_file.empty() != options.key_file.empty())
    return Invalid("--api-cert-file and --api-key-file go together");
  SNUG_ASSIGN_OR_RETURN(os::Listener listener,
                        Annotate(os::Listener::Open(options.address), "--api-address"));
  std::unique_ptr<ApiServer> server(new ApiServer(service, options, std::move(listener)));
  if (!options.certificate_file.empty()) {
    SNUG_RETURN_IF_ERROR(
        Annotate(server->KeyPair({}).status(), "--api-cert-file and --api-key-file"));
  }
  return server;
}

void ApiServer::Run(const std::stop_token& stop) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  Backoff backoff(absl::Milliseconds(100), absl::Seconds(10));
  do {
    const absl::StatusOr<http::KeyPair> pair = KeyPair(stop);
    const absl::Status status = pair.ok() ? ServeWith(*pair, stop) : pair.status();
    if (status.ok()) backoff.Reset();
    if (!status.ok() && !absl::IsAborted(status) && !stop.stop_requested())
      log::Warning("cannot serve the gRPC API", {status});
  } while (os::Sleep(backoff.Next(), stop));
}

absl::Status ApiServer::Readiness() const {
  return has_served_ ? absl::OkStatus() : absl::UnavailableError("the gRPC API is not served yet");
}

absl::StatusOr<http::KeyPair> ApiServer::KeyPair(const std::stop_token& stop) const {
  if (options_.certificate_file.empty()) {
    const std::string name =
        absl::StrCat(service_.ObjectName(), ".", service_.options().ns, ".svc");
    return runtime::SharedKeyPair(service_, {name, "localhost", "127.0.0.1"}, stop);
  }
  http::KeyPair pair;
  SNUG_ASSIGN_OR_RETURN(pair.certificate, os::ReadCredentials(options_.certificate_file));
  SNUG_ASSIGN_OR_RETURN(pair.key, os::ReadCredentials(options_.key_file));
  SNUG_RETURN_IF_ERROR(http::ExpiryOf(pair, {}).status());
  return pair;
}

absl::Status ApiServer::ServeWith(const http::KeyPair& pair, const std::stop_token& stop) {
  const std::stop_source ending;
  ApiService api(service_, ending.get_token());
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({.private_key = pair.key, .cert_chain = pair.certificate});
  const std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(
      std::make_shared<ReflectionGuard>(service_.client(), ending.get_token()));
  grpc::ServerBuilder builder;
  const auto acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
  SetLimits(builder);
  builder.RegisterService(&api);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) return Invalid("gRPC does not accept the certificate");
  std::jthread accepting([&](const std::stop_token& stop_accepting) {
    for (;;) {
      os::Descriptor socket = listener_.Accept(stop_accepting);
      if (!socket.valid()) return;
      if (listener_.HasMoreOpenThan(static_cast<size_t>(options_.most_connections))) {
        on_refusal_("connections");
        continue;
      }
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection{
          .listener_fd = listener_.descriptor(), .fd = socket.Release()};
      acceptor->HandleNewConnection(&connection);
    }
  });
  has_served_ = true;
  log::Info("serving the gRPC API", {{"address", options_.address.ToString()}});

  while (os::Sleep(kCertificateRecheck, stop) &&
         KeyPair(stop).value_or(pair).certificate == pair.certificate) {
  }
  accepting = std::jthread();
  ending.request_stop();
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  return absl::OkStatus();
}

}  // namespace snug::scaler
