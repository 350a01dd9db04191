#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "libs/apis/kinds.h"
#include "libs/base/backoff.h"
#include "libs/kube/client.h"
#include "libs/kube/relist_policy.h"
#include "libs/kube/watch_lag.h"
#include "libs/kube/wire.h"

namespace snug::kube {

// Keeps a copy of one collection current: it lists, watches from there, and lists again when the
// server no longer has the history, or may have another. A kind that the server does not serve is
// empty until it does.
class Reflector {
 public:
  using Objects = std::map<ObjectKey, std::string>;

  struct Source {
    apis::Kind kind;
    std::string ns;        // Empty means all.
    std::string selector;  // A query parameter, such as "labelSelector=app%3Dweb".
    bool prefer_protobuf = false;
    int64_t page_size = 500;
    // Whether `out_of_touch_since` is worth a request every few seconds while events keep coming.
    bool measure_lag = false;
  };

  // Called on the thread of Run. They must not block, or the server drops the watch.
  struct Handlers {
    // Reduces an object to what is kept of it. An object that fails is reported and counts as gone.
    std::function<absl::StatusOr<std::string>(const Object&)> project;
    // A complete list, never a part of one.
    std::function<void(Objects)> replace;
    // No value means that the object is gone.
    std::function<void(const ObjectKey&, std::optional<std::string>)> update;
    // When the copy was last known to be current; nothing while the watch is open and no change
    // waits to be handled.
    std::function<void(std::optional<Instant>)> out_of_touch_since = [](auto) {};
  };

  Reflector(Client& client, Registry& registry, Source source, Handlers handlers);

  void Run(const std::stop_token& stop);

 private:
  // Both return how long to pause.
  absl::Duration TryList(const std::stop_token& stop);
  absl::Duration TryWatch(const std::stop_token& stop);
  absl::Status List(const std::stop_token& stop);
  // Asks for fewer objects than `limit`, and lowers it, if they are too large together.
  absl::StatusOr<http::Response> FetchPage(const std::string& continue_token, int64_t& limit,
                                           const std::stop_token& stop);
  absl::Status Watch(absl::Duration span, const std::stop_token& stop);
  // False if the server is behind this copy, or does not answer.
  bool ServerHasRevision(const std::stop_token& stop);
  absl::StatusOr<std::string> VersionOfList(Call call);
  void MeasureLag(const ObjectKey& changed, const std::stop_token& stop);
  void Apply(EventType type, const Object& object);
  std::optional<std::string> Project(const Object& object) const;

  Client& client_;
  const Source source_;
  const Handlers handlers_;
  const MalformedInput malformed_;
  prometheus::Counter& lists_;
  // Where the next watch resumes. Empty means that a list comes first.
  std::string resource_version_;
  Instant current_at_;
  WatchLag lag_;
  bool absent_ = false;
  RelistPolicy relists_;
  Backoff backoff_{absl::Milliseconds(200), absl::Seconds(5)};
};

Reflector::Source OneObject(const apis::Kind& kind, const ObjectKey& key);

// A projection that keeps the whole object, for small collections in JSON.
absl::StatusOr<std::string> KeepJson(const Object& object);

}  // namespace snug::kube
