#include <malloc.h>

#include <atomic>
#include <csignal>
#include <thread>

#include <absl/strings/str_cat.h>
#include <absl/synchronization/notification.h>
#include <absl/time/clock.h>

#include "integration-tests/faults/api.h"
#include "libs/bus/mirrors.h"
#include "libs/bus/oom_log.h"
#include "libs/bus/outbox.h"
#include "libs/bus/survey.h"
#include "tools/sandbox/cluster.h"
#include "tools/sandbox/scrape.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Stands in for the watcher of one kind.
class StreamOfPods {
 public:
  StreamOfPods(std::unique_ptr<bus::Connection> bus, const std::string& instance)
      : bus_(std::move(bus)), subjects_{.instance = instance, .kind = "pods"} {
    Await("the stream exists", [&] {
      return bus_
          ->CreateStream({.name = subjects_.Stream(1),
                          .subjects = subjects_.AllOf(1),
                          .keep_only_last_per_subject = true})
          .ok();
    });
  }

  void Put(const ObjectKey& key, const std::string& object, const std::string& trailer = "") {
    v1::StateMessage message;
    message.mutable_entry()->set_namespace_(key.ns);
    message.mutable_entry()->set_name(key.name);
    message.mutable_entry()->set_object(object);
    PutRaw(key, message.SerializeAsString() + trailer);
    outbox_.Update(key, object);
  }

  void PutRaw(const ObjectKey& key, const std::string& payload) {
    Must(bus_->Store(subjects_.Object(1, key), payload));
  }

  void Tick(const std::string& trailer = "") {
    v1::StateMessage message;
    v1::Tick& tick = *message.mutable_tick();
    tick.set_epoch(1);
    tick.set_number(++ticks_);
    tick.mutable_digests()->Add(outbox_.digests().begin(), outbox_.digests().end());
    Must(bus_->Store(subjects_.Tick(1), message.SerializeAsString() + trailer));
  }

 private:
  const std::unique_ptr<bus::Connection> bus_;
  const bus::KindSubjects subjects_;
  bus::Outbox outbox_;
  uint64_t ticks_ = 0;
};

bool SeesAll(const std::string& /*kind*/, const std::string& /*ns*/) { return true; }

// Returns the thread that goes on reading.
std::jthread ReadUntilInSync(bus::Mirrors& mirrors, StreamOfPods& stream,
                             const std::string& trailer = "") {
  mirrors.SetPartitions(bus::Partitions().set());
  std::jthread reading(std::bind_front(&bus::Mirrors::Run, &mirrors));
  Await("the reader is in sync", [&] {
    stream.Tick(trailer);
    return mirrors.InSync().ok();
  });
  return reading;
}

class BusTest : public ClusterTest {
 protected:
  BusTest() : ClusterTest({.nats_nodes = 3}) {}

  std::unique_ptr<bus::Connection> As(const std::string& service) const {
    return Must(bus::Connection::Open(cluster.BusAccessOf(service)));
  }

  std::string NatsLogs() const {
    return cluster.Log("nats") + cluster.Log("nats-1") + cluster.Log("nats-2");
  }

  // The quota service of another instance, with these flags last. It must give up.
  std::string Refusal(const std::vector<std::string>& flags) const {
    os::Command command = cluster.Process("quota-0").command;
    command.argv.insert(command.argv.end(), {"--instance=second", "--metrics-address=127.0.0.1:0",
                                             "--grpc-address=127.0.0.1:0", "--log-level=error"});
    command.argv.insert(command.argv.end(), flags.begin(), flags.end());
    const os::Outcome outcome = Must(os::Run(command));
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    return outcome.err;
  }

  std::string FileWith(const std::string& content) const {
    Must(os::WriteFile(cluster.dir() / "given", content));
    return cluster.dir() / "given";
  }
};

TEST_F(BusTest, EachServiceMayPublishOnlyOnItsOwnSubjects) {
  const std::vector<std::string> readers(sandbox::kServices.begin(), sandbox::kServices.end());
  const std::pair<std::string, std::vector<std::string>> owners_by_subject[] = {
      {"other.state.pods.1.shop.web", {"watcher"}},
      {"other.state.pods.1.tick", {"watcher"}},
      {"other.usage.shop", {"watcher"}},
      {"other.oom", {"watcher"}},
      {"$JS.API.STREAM.DELETE.other", {"watcher"}},
      {"$JS.API.STREAM.PURGE.other", {}},
      {"_INBOX.quota.other", {}},
      {"other.decision.shop", {"scaler", "mutator"}},
      {"other.survey.request", {"scaler"}},
      {"$JS.FC.other.consumer.id", readers},
      {"other.request.pods", readers}};
  for (const std::string service : sandbox::kServices) {
    const auto bus = As(service);
    const auto violation = [&](const std::string& subject) {
      return testing::ContainsRegex(absl::StrCat(service, "[^\n]*Violation[^\n]*", subject,
                                                 "|Violation[^\n]*", service, "[^\n]*", subject));
    };
    for (const auto& [subject, owners] : owners_by_subject) Must(bus->Publish(subject, ""));
    // The server takes one connection's messages in order.
    Must(bus->Publish("last", ""));
    ASSERT_EVENTUALLY(NatsLogs(), violation("last"));
    for (const auto& [subject, owners] : owners_by_subject) {
      EXPECT_EQ(testing::Value(NatsLogs(), violation(subject.substr(1))),
                std::ranges::count(owners, service) == 0)
          << service << ' ' << subject;
    }
  }
}

TEST_F(BusTest, WrongCredentialsAndUntrustedServersGetOneLine) {
  EXPECT_THAT(Refusal({"--nats-password-file", FileWith("hunter2")}),
              testing::AllOf(HasSubstr("Authorization Violation"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(Refusal({"--nats-password-file", cluster.Flag("watcher-0", "--nats-password-file")}),
              HasSubstr("Authorization Violation"));
  EXPECT_THAT(Refusal({"--nats-password-file", FileWith("\n")}), HasSubstr("is empty"));
  EXPECT_THAT(Refusal({"--nats-password-file=/missing"}),
              HasSubstr("--nats-password-file: /missing"));
  EXPECT_THAT(Refusal({"--nats-url=nats://user:hunter2,x@localhost"}), Not(HasSubstr("hunter2")));
  EXPECT_THAT(Refusal({"--nats-ca-file", FileWith("text")}), HasSubstr("no certificate"));
  const http::KeyPair other =
      Must(http::MakeSelfSigned("other", {"localhost"}, absl::Now(), absl::Now() + absl::Hours(1)));
  EXPECT_THAT(Refusal({"--nats-ca-file", FileWith(other.certificate)}),
              HasSubstr("self-signed certificate"));
}

TEST_F(BusTest, APasswordMayBeSavedByAnEditorOnWindows) {
  bus::Access access = cluster.BusAccessOf("quota");
  access.password_file =
      FileWith("\xEF\xBB\xBF" + Must(os::ReadFile(access.password_file)) + "\r\n");
  EXPECT_EQ(Must(bus::Connection::Open(access))->Ping(), absl::OkStatus());
}

TEST_F(BusTest, ASubjectThatIsTooLongIsRefusedAndTheConnectionLasts) {
  const auto bus = As("watcher");
  EXPECT_THAT(ErrorOf(bus->Publish("other.usage." + std::string(5000, 'a'), "")),
              HasSubstr("too long"));
  EXPECT_EQ(bus->Ping(), absl::OkStatus());
}

TEST_F(BusTest, APasswordNeverGoesToAServerWithoutTls) {
  sandbox::Ports ports;
  const std::string port = std::to_string(ports.Reserve());
  Must(cluster.sandbox().processes().Start(
      {.name = "plain",
       .command = {.argv = {cluster.Process("nats").command.argv.front(), "--addr=127.0.0.1",
                            "--port=" + port, "--trace"}}}));
  ASSERT_EVENTUALLY(cluster.Log("plain"), HasSubstr("Server is ready"));
  EXPECT_THAT(Refusal({"--nats-url=tls://localhost:" + port, "--nats-ca-file", ""}),
              HasSubstr("does not offer TLS"));
  EXPECT_THAT(cluster.Log("plain"), Not(HasSubstr("CONNECT")));
}

TEST_F(BusTest, AReaderStaysInSyncWithAStreamFromANewerRelease) {
  const std::string unknown = "\xfa\x07\x03new";
  StreamOfPods stream(As("watcher"), "newer");
  v1::Pod pod;
  pod.set_node_name("node");
  stream.Put({"shop", "web"}, pod.SerializeAsString() + unknown, unknown);
  stream.PutRaw({"shop", "novelty"}, unknown);

  const auto reader = As("quota");
  Registry registry;
  bus::Mirrors mirrors(*reader, registry, "newer", {}, SeesAll);
  const bus::Mirror<v1::Pod> mirror = mirrors.Add<v1::Pod>("pods");
  const std::jthread reading = ReadUntilInSync(mirrors, stream, unknown);
  EXPECT_EQ(mirror.Find({"shop", "web"})->node_name(), "node");
  EXPECT_THAT(registry.Render(), HasSubstr(R"(snug_malformed_total{source="bus"} 0)"));
}

// In a large cluster the handlers' thread can be busy for longer than a consumer may be silent.
// Each further replay would queue another copy of every pod behind it.
TEST_F(BusTest, AReplayThatWaitsForOtherHandlersIsNotBegunAgain) {
  const bus::KindSubjects pods{.instance = "large", .kind = "pods"};
  StreamOfPods stream(As("watcher"), pods.instance);
  stream.Put({"shop", "web"}, v1::Pod().SerializeAsString());
  const auto writer = As("watcher");
  std::atomic<bool> listens = false;
  const bus::Subscription requests =
      Must(writer->Subscribe(pods.TickRequests(), [&](absl::string_view) { listens = true; }));

  const auto reader = As("scaler");
  const bus::Subscription busy =
      Must(reader->Subscribe("large.usage.shop", [](absl::string_view seconds) {
        absl::SleepFor(absl::Seconds(std::stoi(std::string(seconds))));
      }));
  Registry registry;
  bus::Mirrors mirrors(*reader, registry, pods.instance, {}, SeesAll);
  mirrors.Add<v1::Pod>(pods.kind);
  mirrors.SetPartitions(bus::Partitions().set());
  const std::jthread reading(std::bind_front(&bus::Mirrors::Run, &mirrors));
  Await("the reader listens for ticks", [&] { return listens.load(); });

  // The short work holds the tick back until the long work is in line, ahead of the replay.
  Must(writer->Publish("large.usage.shop", "1"));
  stream.Tick();
  Must(writer->Publish("large.usage.shop", "6"));
  Await("the reader is in sync", [&] {
    stream.Tick();
    return mirrors.InSync().ok();
  });
  EXPECT_THAT(registry.Render(), HasSubstr("snug_bus_replays_total{kind=\"pods\"} 1\n"));
}

TEST_F(BusTest, ATickThatWaitedForOtherHandlersIsAsOldAsItsWait) {
  constexpr int kWaitSeconds = 3;
  StreamOfPods stream(As("watcher"), "slow");
  std::atomic<bool> busy = false;
  absl::Notification released;
  absl::Notification caught_up;
  const auto reader = As("quota");
  Registry registry;
  bus::Mirrors mirrors(*reader, registry, "slow", {}, SeesAll);
  mirrors.Add<v1::Pod>("pods", [&](const ObjectKey& key) {
    if (key.name == "last") return caught_up.Notify();
    busy = true;
    released.WaitForNotificationWithTimeout(absl::Minutes(1));
  });
  const std::jthread reading = ReadUntilInSync(mirrors, stream);

  stream.Put({"shop", "first"}, "");
  ASSERT_EVENTUALLY(busy.load(), true);
  stream.Tick();
  stream.Put({"shop", "last"}, "");
  absl::SleepFor(absl::Seconds(kWaitSeconds));
  released.Notify();
  ASSERT_EVENTUALLY(caught_up.HasBeenNotified(), true);
  const auto lag = [&] { return Must(sandbox::SumOf(registry.Render(), "snug_bus_lag_seconds")); };
  const double outdated = lag();
  ASSERT_EVENTUALLY(lag(), testing::Ne(outdated));
  // A ping can overtake a tick that is on its way between two servers.
  EXPECT_GE(lag(), kWaitSeconds - 1);
}

TEST_F(BusTest, AReplayWaitsForItsReader) {
  constexpr int kMessages = 24;
  StreamOfPods stream(As("watcher"), "long");
  for (int pod = 0; pod < kMessages; ++pod)
    stream.PutRaw({"shop", absl::StrCat(pod)}, std::string(500'000, 'x'));
  const auto reader = As("quota");
  absl::Notification released;
  std::atomic<int> handled = 0;
  const bus::Subscription replay =
      Must(reader->Replay(bus::KindSubjects{"long", "pods"}.Stream(1), [&](absl::string_view) {
        released.WaitForNotificationWithTimeout(absl::Minutes(1));
        ++handled;
      }));
  ASSERT_EVENTUALLY(replay.Arrived(), testing::Gt(1));
  // Time for the server to send the rest, if it would.
  absl::SleepFor(absl::Seconds(1));
  EXPECT_LT(replay.Arrived(), kMessages / 2);
  released.Notify();
  ASSERT_EVENTUALLY(handled.load(), kMessages);
}

// Large messages keep the library's reader longest between finding a subscription and using it.
TEST_F(BusTest, ASubscriptionMayEndWhileItsMessagesArrive) {
  constexpr int kSubscriptions = 300;
  constexpr int kInFlight = 4;
  const std::string payload(900'000, 'x');
  // Fills what is freed, so that using it is a crash.
  ASSERT_EQ(mallopt(M_PERTURB, 0xa5), 1);  // NOLINT(concurrency-mt-unsafe)
  const auto writer = As("watcher");
  const auto reader = As("scaler");
  for (int i = 0; i < kSubscriptions; ++i) {
    absl::Notification arrived;
    const bus::Subscription subscription =
        Must(reader->Subscribe("other.usage.shop", [&](absl::string_view received) {
          EXPECT_EQ(received.size(), payload.size());
          if (!arrived.HasBeenNotified()) arrived.Notify();
        }));
    Await("a message arrives", [&] {
      for (int sent = 0; sent < kInFlight; ++sent)
        Must(writer->Publish("other.usage.shop", payload));
      return arrived.WaitForNotificationWithTimeout(absl::Seconds(1));
    });
  }
  mallopt(M_PERTURB, 0);  // NOLINT(concurrency-mt-unsafe)
}

// Only its connection's own server is sure to stay up, as each of the other two goes down in turn.
TEST_F(BusTest, OomKillsArriveWhicheverServerOfAClusterIsDown) {
  bus::Access access = cluster.BusAccessOf("recommender");
  access.urls = access.urls.substr(0, access.urls.find(','));
  const auto reader = Must(bus::Connection::Open(access));
  const auto writer = As("watcher");
  bus::OomLog log(*writer, "replicated");
  Await("the stream exists", [&] { return log.Open().ok(); });
  Registry registry;
  std::atomic<int64_t> latest = 0;
  const std::jthread following([&](const std::stop_token& stop) {
    bus::OomLog(*reader, "replicated")
        .Follow(
            registry, [] { return 0; },
            [&](const v1::OomKill& kill) { latest = kill.evicted_at_bytes(); }, stop);
  });
  v1::OomKill kill;
  const auto expect_delivery = [&] {
    kill.set_evicted_at_bytes(kill.evicted_at_bytes() + 1);
    Await("the kill is stored", [&] {
      return log.Append(absl::StrCat(kill.evicted_at_bytes()), kill.SerializeAsString()).ok();
    });
    ASSERT_EVENTUALLY(latest.load(), kill.evicted_at_bytes());
  };
  expect_delivery();
  for (const char* node : {"nats-1", "nats-2"}) {
    cluster.Signal(node, SIGKILL);
    expect_delivery();
    cluster.Start(node);
    expect_delivery();
  }
}

TEST_F(BusTest, ASurveyFailsIfNobodyAnswersOrTheAnswersAreTooLarge) {
  Deploy({});
  const auto bus = As("scaler");
  const auto survey = [&](const std::string& instance, const bus::SurveyLimits& limits) {
    return bus::TakeSurvey(*bus, instance, [](const v1::PodsAlike&) {}, {}, limits).ToString();
  };
  EXPECT_EQ(survey("snug", {}), "OK");
  EXPECT_THAT(survey("snug", {.most_mebibytes = 0}), HasSubstr("take over 0 MiB"));
  EXPECT_THAT(survey("other", {.patience = absl::Seconds(1)}),
              HasSubstr("no scaler has answered for 64 of the 64 partitions"));
}

TEST_F(BusTest, AKillInAPodThatIsGoneOutlastsAWipeOfTheBus) {
  Apply(Deployment{.sizes = "1/256Mi 1/256Mi", .usage = "100m/100Mi"}.Manifest() +
        Vpa{.mode = "Off"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre("1/256Mi 1/256Mi"));
  cluster.Signal("recommender-0", SIGTERM);
  Use("100m/300Mi");
  ASSERT_EVENTUALLY(cluster.Metric("watcher-0", "snug_oom_kills_total"), testing::Gt(0));
  Kubectl({"delete", "pods", "--all"});
  for (const char* node : {"nats", "nats-1", "nats-2"}) cluster.Signal(node, SIGKILL);
  std::filesystem::remove_all(cluster.dir() / "nats");
  for (const char* process : {"nats", "nats-1", "nats-2", "recommender-0"}) cluster.Start(process);
  ASSERT_EVENTUALLY(
      Get("/apis/snug.dev/v1alpha1", "usagehistories/deployment-web")["spec"]["containers"].Dump(),
      testing::ContainsRegex("lastOOMKill.:.2"));
}

}  // namespace
}  // namespace snug::test
