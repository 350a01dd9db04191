#include "services/scaler/api_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/http/server.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/certificate_secret.h"
#include "services/scaler/api_service.h"

namespace snug::scaler {
namespace {

constexpr absl::Duration kCertificateRecheck = absl::Minutes(1);
constexpr int kLargestRequest = 1 << 20;
constexpr int kMostThreads = 128;

}  // namespace

absl::StatusOr<std::unique_ptr<ApiServer>> ApiServer::Create(runtime::Service& service,
                                                             const Options& options) {
  std::unique_ptr<ApiServer> server(new ApiServer(service, options));
  if (options.certificate_file.empty() != options.key_file.empty())
    return Invalid("--api-cert-file and --api-key-file go together");
  if (!options.certificate_file.empty()) {
    SNUG_RETURN_IF_ERROR(Annotate(server->KeyPair({}).status(), "--api-cert-file"));
  }
  // The certificate may be a while coming, and a wrong address should not be found out only then.
  SNUG_RETURN_IF_ERROR(
      Annotate(http::Server::Start({.address = options.address, .tls = true}, nullptr).status(),
               "--api-address"));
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
  SNUG_ASSIGN_OR_RETURN(pair.certificate, os::ReadFile(options_.certificate_file));
  SNUG_ASSIGN_OR_RETURN(pair.key, os::ReadFile(options_.key_file));
  SNUG_RETURN_IF_ERROR(http::ExpiryOf(pair, {}).status());
  return pair;
}

absl::Status ApiServer::ServeWith(const http::KeyPair& pair, const std::stop_token& stop) {
  const std::stop_source ending;
  ApiService api(service_, ending.get_token());
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({.private_key = pair.key, .cert_chain = pair.certificate});
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddListeningPort(options_.address.ToListenOn(), grpc::SslServerCredentials(tls));
  builder.SetMaxReceiveMessageSize(kLargestRequest);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostThreads));
  builder.RegisterService(&api);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) return Invalid("cannot listen on ", options_.address.ToString());
  has_served_ = true;
  log::Info("serving the gRPC API", {{"address", options_.address.ToString()}});

  while (os::Sleep(kCertificateRecheck, stop) &&
         KeyPair(stop).value_or(pair).certificate == pair.certificate) {
  }
  ending.request_stop();
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  return absl::OkStatus();
}

}  // namespace snug::scaler
