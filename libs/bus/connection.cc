#include "libs/bus/connection.h"

#include <deque>
#include <span>

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "libs/base/mutex.h"
#include "libs/base/status.h"
#include "libs/bus/nats_options.h"
#include "libs/os/files.h"

namespace snug::bus {
namespace {

constexpr int64_t kRequestMillis = 2000;

// NotFound if no server listens, and InvalidArgument if trying again will not help.
absl::Status TryOnce(const Access& access) {
  SNUG_ASSIGN_OR_RETURN(const Owned<natsOptions> options, OptionsFor(access));
  natsConnection* connection = nullptr;
  const natsStatus result = natsConnection_Connect(&connection, options.get());
  const absl::Status status = ToStatus(result, "connecting to NATS");
  natsConnection_Destroy(connection);
  if (result == NATS_NO_SERVER) return absl::NotFoundError(status.message());
  if (result == NATS_SECURE_CONNECTION_WANTED) return Invalid("NATS does not offer TLS");
  // A handshake also fails if the server dies during it.
  const bool untrusted = result == NATS_SSL_ERROR && absl::StrContains(status.message(), "cert=");
  if (untrusted || result == NATS_CONNECTION_AUTH_FAILED) return Invalid(status.message());
  return status;
}

std::string CredentialsOf(const Access& access) {
  return os::ReadFile(access.ca_file).value_or("") +
         os::ReadFile(access.password_file).value_or("");
}

struct Counts {
  uint64_t messages_begun = 0;
  uint64_t reconnects = 0;
};

Counts CountsOf(natsConnection* connection) {
  natsStatistics* statistics = nullptr;
  natsStatistics_Create(&statistics);
  const Owned<natsStatistics> owned(statistics, natsStatistics_Destroy);
  natsConnection_GetStats(connection, statistics);
  Counts counts;
  natsStatistics_GetCounts(statistics, &counts.messages_begun, nullptr, nullptr, nullptr,
                           &counts.reconnects);
  return counts;
}

// The reader of nats.c 3.4 looks up a message's subscription, and then uses it with neither a lock
// nor a reference. So one that has ended is freed only when the reader has begun a later message,
// or the connection is closed.
class EndedSubscriptions {
 public:
  void End(natsConnection* connection, Owned<natsSubscription> handle) {
    natsSubscription_Unsubscribe(handle.get());
    const MutexLock lock(mutex_);
    const uint64_t begun = CountsOf(connection).messages_begun;
    while (!ended_.empty() && ended_.front().messages_begun < begun) ended_.pop_front();
    ended_.push_back({begun, std::move(handle)});
  }

 private:
  struct Ended {
    uint64_t messages_begun;
    Owned<natsSubscription> handle;
  };

  Mutex mutex_;
  std::deque<Ended> ended_ ABSL_GUARDED_BY(mutex_);
};

// The server pauses a consumer until it hears that the handler has come this far. A heartbeat
// repeats the question, in case the answer was lost. Returns true for the question itself.
bool AnswerFlowControl(natsConnection* connection, natsMsg* message) {
  if (natsMsg_GetDataLength(message) != 0) return false;
  const char* subject = nullptr;
  const bool repeated = natsMsgHeader_Get(message, "Nats-Consumer-Stalled", &subject) == NATS_OK;
  if (!repeated) subject = natsMsg_GetReply(message);
  if (subject == nullptr || !absl::StartsWith(subject, "$JS.FC.")) return false;
  natsConnection_Publish(connection, subject, nullptr, 0);
  return !repeated;
}

// What the library calls into. It lives until the library reports that it is done with it.
struct Receiver {
  Mutex mutex;
  Connection::Handler handler ABSL_GUARDED_BY(mutex);

  static void OnMessage(natsConnection* connection, natsSubscription* /*subscription*/,
                        natsMsg* message, void* closure) {
    const Owned<natsMsg> owned(message, natsMsg_Destroy);
    Receiver& receiver = **static_cast<std::shared_ptr<Receiver>*>(closure);
    const MutexLock lock(receiver.mutex);
    if (!receiver.handler || AnswerFlowControl(connection, message)) return;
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
    if (handle) ended->End(connection, std::move(handle));
    const MutexLock lock(receiver->mutex);
    receiver->handler = nullptr;
  }

  std::shared_ptr<Receiver> receiver = std::make_shared<Receiver>();
  Owned<natsSubscription> handle{nullptr, natsSubscription_Destroy};
  natsConnection* connection = nullptr;  // Kept allocated by `handle`.
  std::shared_ptr<EndedSubscriptions> ended;
};

bool Subscription::HasBacklog() const {
  int messages = 0;
  if (state_) natsSubscription_GetPending(state_->handle.get(), &messages, nullptr);
  return messages > 0;
}

uint64_t Subscription::Arrived() const {
  int waiting = 0;
  int64_t delivered = 0;
  if (state_) {
    natsSubscription_GetStats(state_->handle.get(), &waiting, nullptr, nullptr, nullptr, &delivered,
                              nullptr);
  }
  return static_cast<uint64_t>(delivered + waiting);
}

struct Connection::Handles {
  // nats.c 3.4 can give two pings the same record.
  Mutex pinging;
  Access access;
  std::string credentials;
  std::string servers;
  // Before the connection, which must close first.
  std::shared_ptr<EndedSubscriptions> ended = std::make_shared<EndedSubscriptions>();
  Owned<natsConnection> connection{nullptr, natsConnection_Destroy};
  Owned<jsCtx> jetstream{nullptr, jsCtx_Destroy};
};

Connection::Connection(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {}

Connection::~Connection() = default;

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const Access& access) {
  auto handles = std::make_unique<Handles>();
  handles->access = access;
  handles->credentials = CredentialsOf(access);
  SNUG_ASSIGN_OR_RETURN(handles->servers, AddressesOf(access));
  SNUG_ASSIGN_OR_RETURN(const Owned<natsOptions> options, OptionsFor(access));
  KeepTrying(options.get());
  natsConnection* connection = nullptr;
  const natsStatus status = natsConnection_Connect(&connection, options.get());
  handles->connection.reset(connection);
  if (status != NATS_NOT_YET_CONNECTED) {
    SNUG_RETURN_IF_ERROR(ToStatus(status, "connecting to NATS"));
  } else if (const absl::Status why = TryOnce(access); !absl::IsNotFound(why)) {
    // The library keeps trying a server that is down, but not one whose first greeting has failed.
    return absl::IsInvalidArgument(why)
               ? why
               : absl::UnavailableError(absl::StrCat("not connected to NATS at ", handles->servers,
                                                     ": ", why.message()));
  }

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

absl::Status Connection::Ping() {
  const MutexLock lock(handles_->pinging);
  SNUG_RETURN_IF_ERROR(Health());
  return ToStatus(natsConnection_FlushTimeout(handles_->connection.get(), kRequestMillis),
                  "pinging NATS");
}

bool Connection::Answers() {
  const uint64_t before = CountsOf(handles_->connection.get()).messages_begun;
  return Ping().ok() || CountsOf(handles_->connection.get()).messages_begun != before;
}

absl::Status Connection::Refusal() const {
  // The library cannot take new ones, and would try an untrusted server for ever.
  if (!Health().ok() && CredentialsOf(handles_->access) != handles_->credentials) {
    return absl::PermissionDeniedError(absl::StrCat("not connected to NATS at ", handles_->servers,
                                                    ", and its credentials have changed"));
  }
  if (!natsConnection_IsClosed(handles_->connection.get())) return absl::OkStatus();
  const char* why = "";
  natsConnection_GetLastError(handles_->connection.get(), &why);
  return absl::PermissionDeniedError(
      absl::StrCat("NATS at ", handles_->servers, " closed the connection: ", why));
}

absl::Status Connection::Diagnose() const {
  return Health().ok() ? absl::OkStatus() : TryOnce(handles_->access);
}

uint64_t Connection::Session() const { return CountsOf(handles_->connection.get()).reconnects; }

absl::Status Connection::Publish(const std::string& subject, absl::string_view payload) {
  // The server would close the connection for good.
  constexpr size_t kLongestSubject = 4000;
  if (subject.size() > kLongestSubject) return Invalid("the subject is too long for NATS");
  // The library would hold the message back and send it late.
  SNUG_RETURN_IF_ERROR(Health());
  return ToStatus(natsConnection_Publish(handles_->connection.get(), subject.c_str(),
                                         payload.data(), static_cast<int>(payload.size())),
                  "publishing");
}

absl::StatusOr<Subscription> Connection::Subscribe(const std::string& subject, Handler handler) {
  Subscription subscription;
  subscription.state_ = std::make_shared<Subscription::State>();
  {
    Receiver& receiver = *subscription.state_->receiver;
    const MutexLock lock(receiver.mutex);
    receiver.handler = std::move(handler);
  }
  subscription.state_->connection = handles_->connection.get();
  subscription.state_->ended = handles_->ended;
  auto closure = std::make_unique<std::shared_ptr<Receiver>>(subscription.state_->receiver);
  natsSubscription* handle = nullptr;
  SNUG_RETURN_IF_ERROR(
      ToStatus(natsConnection_Subscribe(&handle, handles_->connection.get(), subject.c_str(),
                                        Receiver::OnMessage, closure.get()),
               "subscribing"));
  subscription.state_->handle.reset(handle);
  natsSubscription_SetOnCompleteCB(handle, Receiver::OnComplete, closure.release());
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

absl::StatusOr<Subscription> Connection::Replay(const std::string& stream, Handler handler,
                                                bool heartbeats) {
  SNUG_RETURN_IF_ERROR(Health());
  natsInbox* unique = nullptr;
  SNUG_RETURN_IF_ERROR(ToStatus(natsInbox_Create(&unique), "making an inbox"));
  const std::string inbox =
      absl::StrCat(InboxPrefixOf(handles_->access),
                   absl::StripPrefix(Owned<natsInbox>(unique, natsInbox_Destroy).get(), "_INBOX"));
  const auto deliver = [heartbeats, handler = std::move(handler)](absl::string_view payload) {
    if (heartbeats || !payload.empty()) handler(payload);
  };
  SNUG_ASSIGN_OR_RETURN(Subscription subscription, Subscribe(inbox, deliver));
  // A message that is dropped for a slow reader is never sent again.
  natsSubscription_SetPendingLimits(subscription.state_->handle.get(), -1, -1);

  // Not the library's ordered consumer, which silently resumes at its old place in a new stream.
  // The server removes this one soon after the subscription goes.
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.DeliverSubject = inbox.c_str();
  config.DeliverPolicy = js_DeliverAll;
  config.AckPolicy = js_AckNone;
  config.MemoryStorage = true;
  config.FlowControl = true;
  // Flow control needs some.
  config.Heartbeat = absl::ToInt64Nanoseconds(heartbeats ? kHeartbeat : absl::Minutes(1));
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
  if (config.max_bytes != 0) stream.MaxBytes = config.max_bytes;
  if (config.keep_only_last_per_subject) stream.MaxMsgsPerSubject = 1;
  stream.Replicas = config.replicated ? 3 : 1;
  const std::string server = config.beside.empty() ? "" : LeaderOf(config.beside);
  const char* tag = server.c_str();
  jsPlacement placement{.Cluster = "", .Tags = &tag, .TagsLen = 1};
  if (!server.empty()) stream.Placement = &placement;

  jsCtx* jetstream = handles_->jetstream.get();
  jsErrCode code{};  // NOLINT(bugprone-invalid-enum-default-initialization): 0 is no error.
  natsStatus status = js_AddStream(nullptr, jetstream, &stream, nullptr, &code);
  if (code == JSStreamReplicasNotSupportedErr || code == JSClusterNoPeersErr ||
      code == JSInsufficientResourcesErr) {
    stream.Replicas = 1;
    stream.Placement = nullptr;
    status = js_AddStream(nullptr, jetstream, &stream, nullptr, &code);
  }
  if (code != JSStreamNameExistErr) return ToStatus(status, "creating stream " + config.name);
  // It was made while a server was missing, and one may be missing still.
  if (stream.Replicas > 1) js_UpdateStream(nullptr, jetstream, &stream, nullptr, nullptr);
  return absl::OkStatus();
}

std::string Connection::LeaderOf(const std::string& stream) {
  jsStreamInfo* info = nullptr;
  js_GetStreamInfo(&info, handles_->jetstream.get(), stream.c_str(), nullptr, nullptr);
  const Owned<jsStreamInfo> owned(info, jsStreamInfo_Destroy);
  const bool has_leader =
      info != nullptr && info->Cluster != nullptr && info->Cluster->Leader != nullptr;
  return has_leader ? info->Cluster->Leader : "";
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
