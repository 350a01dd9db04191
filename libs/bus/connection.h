#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace snug::bus {

// Delivers messages until it is destroyed. Destruction waits for a handler that is running, so a
// handler must not destroy its own subscription.
class Subscription {
 public:
  Subscription() = default;

  // Whether messages have arrived that wait for the handlers' thread. A silent handler does not
  // mean a dead consumer then, and a new consumer would only add to the backlog.
  bool HasBacklog() const;
  // How many have arrived so far, whether or not they have been handled.
  uint64_t Arrived() const;

 private:
  friend class Connection;
  struct State;

  std::shared_ptr<State> state_;
};

struct StreamConfig {
  std::string name;
  std::string subjects;
  bool keep_only_last_per_subject = false;
  // The oldest messages go first. Zero means no limit.
  absl::Duration max_age;
  int64_t max_bytes = 0;
  // Kept on three servers where there are three.
  bool replicated = false;
  // A replicated stream. This one goes to the server that leads it, if that has its name as a tag.
  // Left to itself, a cluster may choose a dead server for minutes.
  std::string beside;
};

// How to reach NATS.
struct Access {
  std::string urls;  // Separated by commas.
  // Also names the connection and its inbox, to which the server's permissions refer.
  std::string user;
  std::string password_file;
  // TLS is required if this is set, or if a URL begins with tls://.
  std::string ca_file;
};

// A connection to NATS that reconnects for ever. Thread-safe. All handlers of a process run on one
// thread, in the order of arrival.
class Connection {
 public:
  using Handler = std::function<void(absl::string_view payload)>;

  // A consumer with nothing to deliver sends an empty payload this often, if asked to.
  static constexpr absl::Duration kHeartbeat = absl::Seconds(2);

  // A server that is down is no error. Unavailable means that one has hung up, and another call may
  // succeed.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const Access& access);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // OK while connected.
  absl::Status Health() const;
  // Waits up to two seconds for the server's answer, which comes after all that it had yet to send.
  absl::Status Ping();
  // Whether anything comes from the server while a ping waits. Health takes 15 s to notice silence.
  bool Answers();
  // An error once the server has refused this client for good, as it does for wrong credentials.
  absl::Status Refusal() const;
  // Why there is no connection, found by trying one. It can take seconds.
  absl::Status Diagnose() const;
  // Changes with each reconnect, across which messages may have been lost.
  uint64_t Session() const;

  absl::Status Publish(const std::string& subject, absl::string_view payload);
  // Messages are dropped while 64 MiB or 65,536 of them wait for the handler.
  absl::StatusOr<Subscription> Subscribe(const std::string& subject, Handler handler);

  // Waits for the stream to store the message, and returns its sequence number there. The stream
  // drops a message whose `id` it has seen lately.
  absl::StatusOr<uint64_t> Store(const std::string& subject, absl::string_view payload,
                                 const std::string& id = "");
  // Delivers the stream from its first message on. It is not resumed after a reconnect. Nothing is
  // dropped, and the server stays at most 32 MiB ahead of the handler.
  absl::StatusOr<Subscription> Replay(const std::string& stream, Handler handler,
                                      bool heartbeats = false);

  // Succeeds if the stream exists, and gives it the replicas that it lacks.
  absl::Status CreateStream(const StreamConfig& config);
  absl::Status DeleteStream(const std::string& name);
  absl::StatusOr<std::vector<std::string>> StreamNames();

 private:
  struct Handles;
  explicit Connection(std::unique_ptr<Handles> handles);

  // Empty if that is not known.
  std::string LeaderOf(const std::string& stream);

  std::unique_ptr<Handles> handles_;
};

}  // namespace snug::bus
