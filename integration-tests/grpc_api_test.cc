#include <grpcpp/create_channel.h>

#include "integration-tests/test_cluster.h"
#include "libs/apis/fields.h"
#include "libs/bus/subjects.h"
#include "libs/testing/raw_socket.h"
#include "snug/v1/scaler.grpc.pb.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Two replicas, so that one of them is asked about a namespace that it does not hold.
class GrpcApiTest : public ClusterTest {
 protected:
  GrpcApiTest()
      : ClusterTest({.replicas = 2,
                     .flags = {{"scaler", {"--api-max-connections=20", "--log-level=debug"}}}}) {}

  void SetUp() override {
    Apply(Deployment{.sizes = "250m/192Mi"}.Manifest());
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("250m/192Mi"));
    report.set_name("app");
    report.set_pod_namespace(ns);
    report.set_pod_name(OfPods([](Json pod) { return pod["metadata"]["name"].String(); }).at(0));
    report.set_pod_uid(OfPods([](Json pod) { return pod["metadata"]["uid"].String(); }).at(0));
    agent = TokenOfAccountThatMay("patch");
    ASSERT_EVENTUALLY(Send("scaler-0", v1::CONTAINER_PHASE_STOPPING, agent), grpc::OK);
    ASSERT_EVENTUALLY(Send("scaler-1", v1::CONTAINER_PHASE_STOPPING, agent), grpc::OK);
  }

  std::string TokenOfAccountThatMay(const std::string& verb) const {
    Kubectl({"create", "serviceaccount", verb});
    Kubectl({"create", "role", verb, "--resource=pods", "--verb=" + verb});
    Kubectl(
        {"create", "rolebinding", verb, "--role=" + verb, "--serviceaccount=" + ns + ":" + verb});
    return Kubectl({"create", "token", verb});
  }

  std::shared_ptr<grpc::Channel> Channel(const std::string& replica) const {
    const JsonDocument secret = cluster.Get("/api/v1/namespaces/snug-system/secrets/snug-scaler");
    return grpc::CreateChannel(
        cluster.Process(replica).api_address,
        grpc::SslCredentials({.pem_root_certs = apis::ReadBytes(secret["data"]["tls.crt"])}));
  }

  static void Prepare(grpc::ClientContext& context, const std::string& token) {
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(2));
  }

  grpc::StatusCode Send(const std::shared_ptr<grpc::Channel>& channel, v1::ContainerPhase phase,
                        const std::string& token) {
    grpc::ClientContext context;
    Prepare(context, token);
    report.set_phase(phase);
    v1::ReportStatusResponse response;
    return v1::ScalerService::NewStub(channel)
        ->ReportStatus(&context, report, &response)
        .error_code();
  }
  grpc::StatusCode Send(const std::string& replica, v1::ContainerPhase phase,
                        const std::string& token) {
    return Send(Channel(replica), phase, token);
  }

  v1::ReportStatusRequest report;
  std::string agent;
};

TEST_F(GrpcApiTest, AReportBecomesALabelAResizeAndADecision) {
  const std::string watcher = TokenOfAccountThatMay("watch");
  const auto stub = v1::ScalerService::NewStub(Channel("scaler-0"));
  grpc::ClientContext context;
  Prepare(context, watcher);
  v1::WatchDecisionsRequest request;
  request.set_namespace_(ns);
  const auto decisions = stub->WatchDecisions(&context, request);
  decisions->WaitForInitialMetadata();
  const auto next_reason = [&] {
    v1::WatchDecisionsResponse response;
    return decisions->Read(&response) ? response.decision().reason()
                                      : decisions->Finish().error_message();
  };

  EXPECT_EQ(Send("scaler-0", v1::CONTAINER_PHASE_SCALED_DOWN, agent), grpc::OK);
  ASSERT_EQ(next_reason(), "FellAsleep");
  EXPECT_THAT(Sizes(), ElementsAre("1m/1Ki"));
  EXPECT_EQ(Send("scaler-1", v1::CONTAINER_PHASE_RUNNING, agent), grpc::OK);
  ASSERT_EQ(next_reason(), "WokeUp");
  EXPECT_THAT(Sizes(), ElementsAre("250m/192Mi"));
  EXPECT_THAT(EventReasons(), testing::Contains("Scaled down"));
  context.TryCancel();
  EXPECT_THAT(cluster.Log("scaler-0"), testing::Not(HasSubstr(agent)));
}

TEST_F(GrpcApiTest, RefusesWhoeverAndWhateverItShould) {
  constexpr auto kAsleep = v1::CONTAINER_PHASE_SCALED_DOWN;
  EXPECT_EQ(Send("scaler-0", kAsleep, ""), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Send("scaler-0", kAsleep, "forged"), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Send("scaler-0", kAsleep, TokenOfAccountThatMay("get")), grpc::PERMISSION_DENIED);
  EXPECT_EQ(Send("scaler-0", v1::CONTAINER_PHASE_UNSPECIFIED, agent), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(Send(grpc::CreateChannel(cluster.Process("scaler-0").api_address,
                                     grpc::InsecureChannelCredentials()),
                 kAsleep, agent),
            grpc::UNAVAILABLE);
  report.set_pod_uid("an-earlier-pod");
  EXPECT_EQ(Send("scaler-0", kAsleep, agent), grpc::FAILED_PRECONDITION);
  report.set_pod_name("gone");
  EXPECT_EQ(Send("scaler-0", kAsleep, agent), grpc::NOT_FOUND);
  report.set_pod_namespace("default");
  EXPECT_EQ(Send("scaler-0", kAsleep, agent), grpc::PERMISSION_DENIED);
  EXPECT_THAT(OfPods([](Json pod) { return pod["metadata"]["labels"].Dump(); }),
              ElementsAre(testing::Not(HasSubstr("zeropod"))));

  grpc::ClientContext context;
  Prepare(context, TokenOfAccountThatMay("watch"));
  EXPECT_EQ(v1::ScalerService::NewStub(Channel("scaler-0"))
                ->WatchDecisions(&context, {})
                ->Finish()
                .error_code(),
            grpc::PERMISSION_DENIED);
}

TEST_F(GrpcApiTest, RefusesWhatIsTooLargeOrTooDeepAndLogsNoToken) {
  constexpr auto kStopping = v1::CONTAINER_PHASE_STOPPING;
  EXPECT_EQ(Send("scaler-0", kStopping, std::string(30'000, 't')), grpc::UNAUTHENTICATED);
  EXPECT_THAT(Send("scaler-0", kStopping, agent + std::string(70'000, 't')),
              testing::AnyOf(grpc::RESOURCE_EXHAUSTED, grpc::INTERNAL));
  google::protobuf::UnknownFieldSet* nested =
      v1::ReportStatusRequest::GetReflection()->MutableUnknownFields(&report);
  for (int depth = 0; depth < 200; ++depth) nested = nested->AddGroup(99);
  EXPECT_EQ(Send("scaler-0", kStopping, agent), grpc::INTERNAL);
  report.DiscardUnknownFields();
  EXPECT_EQ(Send("scaler-0", kStopping, agent), grpc::OK);
  report.set_name(std::string(1 << 20, 'x'));
  EXPECT_EQ(Send("scaler-0", kStopping, agent), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(cluster.Log("scaler-0"), testing::Not(HasSubstr(agent.substr(0, 100))));
}

TEST_F(GrpcApiTest, ClosesAConnectionTooManyAndOneThatNeverShakesHands) {
  const uint16_t port = Must(ParseAddress(cluster.Process("scaler-1").api_address)).port;
  std::vector<RawSocket> silent;
  silent.reserve(21);
  for (int client = 0; client < 21; ++client) silent.emplace_back(port);
  ASSERT_EVENTUALLY(cluster.Metric("scaler-1", R"(snug_refusals_total{limit="connections"})"),
                    testing::Gt(0));
  for (const RawSocket& socket : silent) EXPECT_EQ(socket.Receive(), "");
  ASSERT_EVENTUALLY(Send("scaler-1", v1::CONTAINER_PHASE_STOPPING, agent), grpc::OK);
}

TEST_F(GrpcApiTest, CutsOffAWatcherThatDoesNotRead) {
  grpc::ClientContext context;
  Prepare(context, TokenOfAccountThatMay("watch"));
  v1::WatchDecisionsRequest request;
  request.set_namespace_(ns);
  const auto stub = v1::ScalerService::NewStub(Channel("scaler-0"));
  const auto decisions = stub->WatchDecisions(&context, request);
  decisions->WaitForInitialMetadata();

  const auto bus = Must(bus::Connection::Open(cluster.BusAccessOf("mutator")));
  v1::Decision decision;
  decision.set_message(std::string(500'000, 'x'));
  const auto ended_after_another = [&] {
    Must(bus->Publish(bus::DecisionSubject("snug", ns), decision.SerializeAsString()));
    return cluster.Metric(
        "scaler-0", R"(snug_grpc_calls_total{code="RESOURCE_EXHAUSTED",method="WatchDecisions"})");
  };
  ASSERT_EVENTUALLY(ended_after_another(), 1);
  EXPECT_EQ(cluster.Metric("scaler-0", R"(snug_refusals_total{limit="slow"})"), 1);
}

TEST_F(GrpcApiTest, DescribesItselfByReflectionOnlyToACallerWithAToken) {
  using Call = grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>;
  const auto channel = Channel("scaler-0");
  const auto ask = [&](const std::string& token) {
    grpc::ClientContext context;
    Prepare(context, token);
    const std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> stream(
        Call::Create(channel.get(),
                     {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                      grpc::internal::RpcMethod::BIDI_STREAMING},
                     &context));
    // Field 4 is file_containing_symbol.
    const grpc::Slice question(std::string("\x22\x15") + "snug.v1.ScalerService");
    stream->Write(grpc::ByteBuffer(&question, 1));
    grpc::ByteBuffer answer;
    grpc::Slice bytes;
    if (!stream->Read(&answer) || !answer.DumpToSingleSlice(&bytes).ok())
      return stream->Finish().error_message();
    context.TryCancel();
    return std::string(bytes.begin(), bytes.end());
  };
  EXPECT_THAT(ask(agent), HasSubstr("WatchDecisions"));
  EXPECT_THAT(ask(""), HasSubstr("send a Kubernetes token"));
  EXPECT_THAT(ask("made-up"), HasSubstr("does not accept the token"));
}

}  // namespace
}  // namespace snug::test
