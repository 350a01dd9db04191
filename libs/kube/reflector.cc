#include "libs/kube/reflector.h"

#include <algorithm>

#include <absl/strings/numbers.h>

#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/log.h"

namespace snug::kube {
namespace {

// A watch that ends sooner than this has failed, even if it ends cleanly.
constexpr absl::Duration kHealthyWatch = absl::Seconds(1);
// The server sends a bookmark about once a minute.
constexpr absl::Duration kLongestSilence = absl::Seconds(150);
constexpr absl::Duration kAbsentKindPoll = absl::Seconds(5);
// One object may take 9 MB as JSON, and a page is parsed whole.
constexpr size_t kLargestPage = size_t{16} << 20;

// Versions that are no numbers have no order.
std::optional<uint64_t> RevisionOf(absl::string_view version) {
  if (uint64_t number = 0; absl::SimpleAtoi(version, &number)) return number;
  return std::nullopt;
}

bool IsBefore(absl::string_view version, absl::string_view other) {
  return RevisionOf(version) && RevisionOf(version) < RevisionOf(other);
}

std::string PathOf(const Reflector::Source& source, absl::string_view query) {
  return absl::StrCat(source.kind.Path({.ns = source.ns}), "?", query,
                      source.selector.empty() ? "" : "&", source.selector);
}

}  // namespace

Reflector::Reflector(Client& client, Registry& registry, Source source, Handlers handlers)
    : client_(client),
      source_(std::move(source)),
      handlers_(std::move(handlers)),
      malformed_(registry, "api"),
      lists_(
          registry.Counter("snug_api_lists_total", "Complete lists of a kind, the first included.")
              .Add({{"kind", source_.kind.Id()}})) {}

void Reflector::Run(const std::stop_token& stop) {
  absl::Duration pause;
  while (os::Sleep(pause, stop)) pause = resource_version_.empty() ? TryList(stop) : TryWatch(stop);
}

absl::Duration Reflector::TryList(const std::stop_token& stop) {
  const absl::Status status = List(stop);
  const bool was_absent = std::exchange(absent_, absl::IsNotFound(status));
  if (absent_) {
    if (!was_absent)
      log::Info("the cluster does not serve this kind", {{"kind", source_.kind.Id()}});
    current_at_ = Instant::Now();
    handlers_.out_of_touch_since(std::nullopt);
    handlers_.replace({});
    return kAbsentKindPoll;
  }
  if (status.ok() || stop.stop_requested()) return absl::ZeroDuration();
  handlers_.out_of_touch_since(current_at_);
  log::Warning("a list failed", {{"kind", source_.kind.Id()}, status});
  return backoff_.Next();
}

absl::Duration Reflector::TryWatch(const std::stop_token& stop) {
  const absl::Duration span = RandomBetween(absl::Minutes(5), absl::Minutes(10));
  const Instant started = Instant::Now();
  const absl::Status status = Watch(span, stop);
  const absl::Duration lasted = Instant::Now() - started;
  handlers_.out_of_touch_since(current_at_);
  if (stop.stop_requested()) return absl::ZeroDuration();
  const bool failed = !status.ok() && !absl::IsDeadlineExceeded(status);
  if (failed) log::Warning("a watch failed", {{"kind", source_.kind.Id()}, status});

  const bool history_is_gone =
      absl::IsOutOfRange(status) || absl::IsNotFound(status) || absl::IsDataLoss(status);
  // The server is asked for whole seconds, and its clock may run a little faster.
  const RelistPolicy::WatchEnd end{
      .on_time = status.ok() && lasted >= span - absl::Seconds(2),
      .server_has_revision = !history_is_gone && ServerHasRevision(stop)};
  if (relists_.MustList(end, Instant::Now())) resource_version_.clear();

  if (lasted < kHealthyWatch) return backoff_.Next();
  backoff_.Reset();
  return failed ? backoff_.Next() : absl::ZeroDuration();
}

bool Reflector::ServerHasRevision(const std::stop_token& stop) {
  const absl::StatusOr<std::string> version = VersionOfList(
      {.path = PathOf(source_, "limit=1"), .timeout = absl::Seconds(10), .stop = stop});
  return version.ok() && !IsBefore(*version, resource_version_);
}

absl::StatusOr<std::string> Reflector::VersionOfList(Call call) {
  call.prefer_protobuf = source_.prefer_protobuf;
  SNUG_ASSIGN_OR_RETURN(const http::Response response, client_.Send(call));
  SNUG_ASSIGN_OR_RETURN(const ListPage page, ReadListPage(EncodingOf(response.content_type),
                                                          response.body, [](const Object&) {}));
  return page.resource_version;
}

void Reflector::MeasureLag(const ObjectKey& changed, const std::stop_token& stop) {
  const Instant now = Instant::Now();
  if (source_.measure_lag && !changed.name.empty() && lag_.ShouldAsk(now)) {
    // The cache that feeds the watch answers this from one entry. Events wait meanwhile.
    const absl::StatusOr<std::string> version =
        VersionOfList({.path = PathOf(OneObject(source_.kind, changed), "resourceVersion=0"),
                       .timeout = absl::Milliseconds(500),
                       .stop = stop});
    lag_.NoteAnswer(RevisionOf(version.value_or("")), now);
  }
  lag_.NoteHandled(RevisionOf(resource_version_).value_or(0));
}

absl::Status Reflector::List(const std::stop_token& stop) {
  Objects objects;
  ListPage page;
  int64_t limit = source_.page_size;
  do {
    SNUG_ASSIGN_OR_RETURN(const http::Response response,
                          FetchPage(page.continue_token, limit, stop));
    if (response.body.size() < kLargestPage / 4) limit = std::min(2 * limit, source_.page_size);
    const auto keep = [&](const Object& object) {
      if (std::optional<std::string> kept = Project(object)) objects[object.key] = *std::move(kept);
    };
    SNUG_ASSIGN_OR_RETURN(page,
                          ReadListPage(EncodingOf(response.content_type), response.body, keep));
  } while (!page.continue_token.empty());
  if (page.resource_version.empty()) return Invalid("the list has no resourceVersion");

  resource_version_ = page.resource_version;
  current_at_ = Instant::Now();
  lag_ = {};
  handlers_.out_of_touch_since(current_at_);
  handlers_.replace(std::move(objects));
  lists_.Increment();
  return absl::OkStatus();
}

absl::StatusOr<http::Response> Reflector::FetchPage(const std::string& continue_token,
                                                    int64_t& limit, const std::stop_token& stop) {
  for (;; limit = std::max<int64_t>(limit / 4, 1)) {
    std::string body;
    const auto fits = [&] { return limit == 1 || body.size() <= kLargestPage; };
    const auto collect = [&](const http::Response& /*head*/, absl::string_view chunk) {
      absl::StrAppend(&body, chunk);
      return fits();
    };
    const std::string query =
        absl::StrCat("limit=", limit, "&continue=", http::Escape(continue_token));
    SNUG_ASSIGN_OR_RETURN(http::Response response,
                          client_.Send({.path = PathOf(source_, query),
                                        .prefer_protobuf = source_.prefer_protobuf,
                                        .timeout = absl::Seconds(70),
                                        .stream = collect,
                                        .stop = stop}));
    if (!fits()) continue;
    response.body = std::move(body);
    return response;
  }
}

absl::Status Reflector::Watch(absl::Duration span, const std::stop_token& stop) {
  WatchStream events;
  absl::Status failure;
  bool opened = false;
  lag_.Resume(current_at_);
  const auto catch_up = [&] {
    if (opened) lag_.NoteWaiting(Instant::Now());
    handlers_.out_of_touch_since(lag_.behind_since());
  };
  const auto handle = [&](EventType type, const Object& object) {
    Apply(type, object);
    MeasureLag(object.key, stop);
    current_at_ = lag_.behind_since().value_or(current_at_);
  };
  const auto feed = [&](const http::Response& head, absl::string_view chunk) {
    opened = true;
    lag_.NoteData(Instant::Now());
    handlers_.out_of_touch_since(lag_.behind_since());
    failure = events.Feed(EncodingOf(head.content_type), chunk, handle);
    return failure.ok();
  };
  const std::string query = absl::StrCat(
      "watch=true&allowWatchBookmarks=true&timeoutSeconds=", absl::ToInt64Seconds(span),
      "&resourceVersion=", http::Escape(resource_version_));
  const absl::Status sent = client_
                                .Send({.path = PathOf(source_, query),
                                       .prefer_protobuf = source_.prefer_protobuf,
                                       .timeout = span + absl::Seconds(30),
                                       .idle_timeout = kLongestSilence,
                                       .stream = feed,
                                       .on_caught_up = catch_up,
                                       .stop = stop})
                                .status();
  // A watch that opens only to report an error, as after an outage, has confirmed nothing.
  if (failure.ok()) current_at_ = lag_.behind_since().value_or(Instant::Now());
  if (absl::IsDataLoss(failure)) malformed_.Report("a watch of " + source_.kind.Id(), failure);
  return failure.ok() ? sent : failure;
}

void Reflector::Apply(EventType type, const Object& object) {
  if (type == EventType::kChanged) handlers_.update(object.key, Project(object));
  if (type == EventType::kDeleted) handlers_.update(object.key, std::nullopt);
  resource_version_ = object.resource_version;
}

std::optional<std::string> Reflector::Project(const Object& object) const {
  absl::StatusOr<std::string> kept =
      object.key.name.empty() ? Invalid("it has no name") : handlers_.project(object);
  if (kept.ok()) return *std::move(kept);
  malformed_.Report(absl::StrCat(source_.kind.name, " ", object.key.ToString()), kept.status());
  return std::nullopt;
}

Reflector::Source OneObject(const apis::Kind& kind, const ObjectKey& key) {
  return {.kind = kind,
          .ns = key.ns,
          .selector = "fieldSelector=" + http::Escape("metadata.name=" + key.name)};
}

absl::StatusOr<std::string> KeepJson(const Object& object) { return object.json.Dump(); }

}  // namespace snug::kube
