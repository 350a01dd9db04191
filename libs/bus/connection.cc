#include "libs/bus/connection.h"

#include <mutex>
#include <span>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <nats/nats.h>

#include "libs/base/address.h"
#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::bus {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr int64_t kRequestMillis = 2000;
constexpr int64_t kReconnectMillis = 250;
constexpr int64_t kPingMillis = 5000;

absl::Status ToStatus(natsStatus status, absl::string_view attempt) {
  if (status == NATS_OK) return absl::OkStatus();
  natsStatus last = NATS_OK;
  absl::string_view detail = nats_GetLastError(&last);
  // The detail begins with the library's source position.
  if (const size_t start = detail.find("): "); start != absl::string_view::npos)
    detail.remove_prefix(start + 3);
  if (last != status || detail.empty()) detail = natsStatus_GetText(status);
  return absl::UnavailableError(absl::StrCat(attempt, ": ", detail));
}

// Returns the server's address, which unlike the URL holds no password.
absl::StatusOr<std::string> CheckUrl(absl::string_view url) {
  if (!absl::ConsumePrefix(&url, "nats://") && !absl::ConsumePrefix(&url, "tls://")) {
    return Invalid("it must begin with nats:// or tls://");
  }
  url = url.substr(url.rfind('@') + 1);
  const bool has_port = url.find(':', url.rfind(']') + 1) != absl::string_view::npos;
  SNUG_ASSIGN_OR_RETURN(const Address address,
                        ParseAddress(absl::StrCat(url, has_port ? "" : ":4222")));
  if (address.host.empty() || address.port == 0)
    return Invalid("it needs a host and a port above 0");
  return address.ToString();
}

void Configure(natsOptions* options, const std::string& client_name) {
  natsOptions_SetName(options, client_name.c_str());
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, kReconnectMillis);
  natsOptions_SetPingInterval(options, kPingMillis);
  natsOptions_SetWriteDeadline(options, kPingMillis);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetSendAsap(options, true);
  // Otherwise each subscription takes a thread.
  natsOptions_UseGlobalMessageDelivery(options, true);
  const natsConnectionHandler connected = [](natsConnection*, void*) {
    log::Info("connected to NATS");
  };
  natsOptions_SetRetryOnFailedConnect(options, true, connected, nullptr);
  natsOptions_SetReconnectedCB(options, connected, nullptr);
  natsOptions_SetErrorHandler(
      options,
      [](natsConnection*, natsSubscription*, natsStatus status, void*) {
        log::Warning("NATS reported an error", {{"error", natsStatus_GetText(status)}});
      },
      nullptr);
}

// What the library calls into. It lives until the library reports that it is done with it.
struct Receiver {
  std::mutex mutex;
  Connection::Handler handler;

  static void OnMessage(natsConnection* /*connection*/, natsSubscription* /*subscription*/,
                        natsMsg* message, void* closure) {
    const Owned<natsMsg> owned(message, natsMsg_Destroy);
    Receiver& receiver = **static_cast<std::shared_ptr<Receiver>*>(closure);
    const std::scoped_lock lock(receiver.mutex);
    if (!receiver.handler) return;
    receiver.handler(
        {natsMsg_GetData(message), static_cast<size_t>(natsMsg_GetDataLength(message))});
  }

  static void OnComplete(void* closure) { delete static_cast<std::shared_ptr<Receiver>*>(closure); }
};

}  // namespace

struct Subscription::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const std::scoped_lock lock(receiver->mutex);
    receiver->handler = nullptr;
  }

  std::shared_ptr<Receiver> receiver = std::make_shared<Receiver>();
  Owned<natsSubscription> handle{nullptr, natsSubscription_Destroy};
};

struct Connection::Handles {
  std::string servers;
  Owned<natsConnection> connection{nullptr, natsConnection_Destroy};
  Owned<jsCtx> jetstream{nullptr, jsCtx_Destroy};
};

Connection::Connection(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {}

Connection::~Connection() = default;

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::string& urls,
                                                             const std::string& client_name) {
  const std::vector<std::string> servers = absl::StrSplit(urls, ',');
  std::vector<const char*> pointers;
  std::vector<std::string> addresses;
  for (const std::string& url : servers) {
    SNUG_ASSIGN_OR_RETURN(addresses.emplace_back(), CheckUrl(url));
    pointers.push_back(url.c_str());
  }
  natsOptions* options = nullptr;
  SNUG_RETURN_IF_ERROR(ToStatus(natsOptions_Create(&options), "starting the NATS client"));
  const Owned<natsOptions> owned_options(options, natsOptions_Destroy);
  natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size()));
  Configure(options, client_name);

  auto handles = std::make_unique<Handles>();
  handles->servers = absl::StrJoin(addresses, ",");
  natsConnection* connection = nullptr;
  const natsStatus status = natsConnection_Connect(&connection, options);
  handles->connection.reset(connection);
  if (status != NATS_NOT_YET_CONNECTED) SNUG_RETURN_IF_ERROR(ToStatus(status, "connecting"));

  jsOptions jetstream_options{.Wait = kRequestMillis};
  jsCtx* jetstream = nullptr;
  SNUG_RETURN_IF_ERROR(
      ToStatus(natsConnection_JetStream(&jetstream, connection, &jetstream_options), "JetStream"));
  handles->jetstream.reset(jetstream);
  return std::unique_ptr<Connection>(new Connection(std::move(handles)));
}

absl::Status Connection::Health() const {
  if (natsConnection_Status(handles_->connection.get()) == NATS_CONN_STATUS_CONNECTED) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("not connected to NATS at " + handles_->servers);
}

absl::Status Connection::Refusal() const {
  if (!natsConnection_IsClosed(handles_->connection.get())) return absl::OkStatus();
  const char* why = "";
  natsConnection_GetLastError(handles_->connection.get(), &why);
  return absl::PermissionDeniedError(
      absl::StrCat("NATS at ", handles_->servers, " closed the connection: ", why));
}

uint64_t Connection::Session() const {
  natsStatistics* statistics = nullptr;
  natsStatistics_Create(&statistics);
  const Owned<natsStatistics> owned(statistics, natsStatistics_Destroy);
  natsConnection_GetStats(handles_->connection.get(), statistics);
  uint64_t reconnects = 0;
  natsStatistics_GetCounts(statistics, nullptr, nullptr, nullptr, nullptr, &reconnects);
  return reconnects;
}

absl::Status Connection::Publish(const std::string& subject, absl::string_view payload) {
  // The library would hold the message back and send it late.
  SNUG_RETURN_IF_ERROR(Health());
  return ToStatus(natsConnection_Publish(handles_->connection.get(), subject.c_str(),
                                         payload.data(), static_cast<int>(payload.size())),
                  "publishing");
}

absl::StatusOr<Subscription> Connection::Subscribe(const std::string& subject, Handler handler) {
  Subscription subscription;
  subscription.state_ = std::make_shared<Subscription::State>();
  subscription.state_->receiver->handler = std::move(handler);
  auto closure = std::make_unique<std::shared_ptr<Receiver>>(subscription.state_->receiver);
  natsSubscription* handle = nullptr;
  SNUG_RETURN_IF_ERROR(
      ToStatus(natsConnection_Subscribe(&handle, handles_->connection.get(), subject.c_str(),
                                        Receiver::OnMessage, closure.get()),
               "subscribing"));
  subscription.state_->handle.reset(handle);
  natsSubscription_SetOnCompleteCB(handle, Receiver::OnComplete, closure.release());
  // A message that is dropped for a slow reader is never sent again.
  natsSubscription_SetPendingLimits(handle, -1, -1);
  return subscription;
}

absl::StatusOr<uint64_t> Connection::Store(const std::string& subject, absl::string_view payload,
                                           const std::string& id) {
  SNUG_RETURN_IF_ERROR(Health());
  jsPubOptions options{.MaxWait = kRequestMillis, .MsgId = id.empty() ? nullptr : id.c_str()};
  jsPubAck* ack = nullptr;
  SNUG_RETURN_IF_ERROR(
      ToStatus(js_Publish(&ack, handles_->jetstream.get(), subject.c_str(), payload.data(),
                          static_cast<int>(payload.size()), &options, nullptr),
               "storing a message"));
  return Owned<jsPubAck>(ack, jsPubAck_Destroy)->Sequence;
}

absl::StatusOr<Subscription> Connection::Replay(const std::string& stream, Handler handler) {
  SNUG_RETURN_IF_ERROR(Health());
  natsInbox* inbox = nullptr;
  SNUG_RETURN_IF_ERROR(ToStatus(natsInbox_Create(&inbox), "making an inbox"));
  const Owned<natsInbox> owned_inbox(inbox, natsInbox_Destroy);
  SNUG_ASSIGN_OR_RETURN(Subscription subscription, Subscribe(inbox, std::move(handler)));

  // Not the library's ordered consumer, which silently resumes at its old place in a new stream.
  // The server removes this one soon after the subscription goes.
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.DeliverSubject = inbox;
  config.DeliverPolicy = js_DeliverAll;
  config.AckPolicy = js_AckNone;
  config.MemoryStorage = true;
  SNUG_RETURN_IF_ERROR(ToStatus(
      js_AddConsumer(nullptr, handles_->jetstream.get(), stream.c_str(), &config, nullptr, nullptr),
      "reading stream " + stream));
  return subscription;
}

absl::Status Connection::CreateStream(const StreamConfig& config) {
  SNUG_RETURN_IF_ERROR(Health());
  const char* subjects = config.subjects.c_str();
  jsStreamConfig stream;
  jsStreamConfig_Init(&stream);
  stream.Name = config.name.c_str();
  stream.Subjects = &subjects;
  stream.SubjectsLen = 1;
  stream.MaxAge = absl::ToInt64Nanoseconds(config.max_age);
  stream.Duplicates = stream.MaxAge;
  if (config.keep_only_last_per_subject) stream.MaxMsgsPerSubject = 1;
  return ToStatus(js_AddStream(nullptr, handles_->jetstream.get(), &stream, nullptr, nullptr),
                  "creating stream " + config.name);
}

absl::Status Connection::DeleteStream(const std::string& name) {
  const natsStatus status =
      js_DeleteStream(handles_->jetstream.get(), name.c_str(), nullptr, nullptr);
  return status == NATS_NOT_FOUND ? absl::OkStatus() : ToStatus(status, "deleting stream " + name);
}

absl::StatusOr<std::vector<std::string>> Connection::StreamNames() {
  jsStreamNamesList* list = nullptr;
  const natsStatus status = js_StreamNames(&list, handles_->jetstream.get(), nullptr, nullptr);
  if (status == NATS_NOT_FOUND) return std::vector<std::string>();
  SNUG_RETURN_IF_ERROR(ToStatus(status, "listing streams (is JetStream on?)"));
  const Owned<jsStreamNamesList> owned(list, jsStreamNamesList_Destroy);
  const std::span names(list->List, static_cast<size_t>(list->Count));
  return std::vector<std::string>(names.begin(), names.end());
}

}  // namespace snug::bus
