#include "libs/kube/api_writer.h"

#include <algorithm>

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "libs/resources/containers.h"
#include "libs/telemetry/log.h"

namespace snug::kube {
namespace {

std::string EventObject(const apis::Kind& kind, const v1::ObjectMeta& object, const Event& event,
                        const std::string& component, absl::Time now) {
  constexpr size_t kLongestMessage = 1024;
  return apis::Serialize({{"metadata", {{"generateName", component + "-"}}},
                          {"involvedObject",
                           {{"apiVersion", std::string(kind.api_version)},
                            {"kind", std::string(kind.name)},
                            {"namespace", object.namespace_()},
                            {"name", object.name()},
                            {"uid", object.uid()},
                            {"fieldPath", event.field_path}}},
                          {"type", event.warning ? "Warning" : "Normal"},
                          {"reason", event.reason},
                          {"action", event.reason},
                          {"message", event.message.substr(0, kLongestMessage)},
                          {"source", {{"component", component}}},
                          {"firstTimestamp", FormatSeconds(now)},
                          {"lastTimestamp", FormatSeconds(now)},
                          {"count", 1}});
}

}  // namespace

ApiWriter::ApiWriter(Client& client, Registry& registry, Options options)
    : Writer(kSystemClock),
      client_(client),
      options_(std::move(options)),
      discovery_(client),
      writes_(registry.Counter("snug_writes_total", "Writes to users' objects, by result.")) {}

absl::Status ApiWriter::Apply(const apis::Kind& kind, const v1::ObjectMeta& object,
                              const Patch& patch, const std::stop_token& stop) {
  return Write(kind, KeyOf(object), patch,
               {.method = "PATCH", .content_type = patch.content_type, .stop = stop});
}

absl::Status ApiWriter::Create(const apis::Kind& kind, const ObjectKey& key, const Patch& patch,
                               const std::stop_token& stop) {
  return Write(kind, key, patch, {.method = "POST", .timeout = absl::Seconds(9), .stop = stop});
}

absl::Status ApiWriter::Delete(const apis::Kind& kind, const v1::ObjectMeta& object,
                               const std::string& why, const std::stop_token& stop) {
  const std::string body =
      apis::Serialize({{"preconditions", apis::GuardedPatch(object)["metadata"]}});
  return Write(kind, KeyOf(object), {.body = body, .why = why}, {.method = "DELETE", .stop = stop});
}

absl::Status ApiWriter::Write(const apis::Kind& kind, const ObjectKey& key, const Patch& patch,
                              Call call) {
  const std::string path = kind.Path(key, patch.subresource);
  const auto count = [&](const char* result) {
    writes_.Add({{"kind", kind.Id()}, {"subresource", patch.subresource}, {"result", result}})
        .Increment();
  };
  if (options_.dry_run && !(options_.keep_history && kind.name == apis::kUsageHistory.name)) {
    log::Info("dry run: would write", {{"path", path}, {"why", patch.why}, {"body", patch.body}});
    count("dry_run");
    return absl::OkStatus();
  }
  call.path =
      absl::StrCat(path, "?fieldManager=", options_.component, patch.only_ask ? "&dryRun=All" : "");
  call.body = patch.body;
  if (const absl::Status status = Send(key.ns, std::move(call)); !status.ok()) {
    count(absl::IsAborted(status) ? "conflict" : "error");
    return Annotate(status, "writing " + path);
  }
  log::Info("wrote", {{"path", path}, {"why", patch.why}});
  count("ok");
  return absl::OkStatus();
}

absl::Status ApiWriter::ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                                      Patch patch, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const bool separate, discovery_.HasSubresource(kind, "status", stop));
  if (separate) patch.subresource = "status";
  return Apply(kind, object, patch, stop);
}

absl::Status ApiWriter::CreateEvent(const apis::Kind& kind, const v1::ObjectMeta& object,
                                    const Event& event, const std::stop_token& stop) {
  return Send(object.namespace_(),
              {.method = "POST",
               .path = apis::kEvent.Path({.ns = object.namespace_()}),
               .body = EventObject(kind, object, event, options_.component, absl::Now()),
               .stop = stop});
}

absl::Status ApiWriter::Send(const std::string& ns, Call call) {
  if (!os::Sleep(ReserveSlot(), call.stop)) return absl::CancelledError("interrupted");
  call.may_send = [&] {
    return options_.owns(ns) ? absl::OkStatus()
                             : absl::AbortedError("this replica does not hold the namespace");
  };
  return client_.Send(call).status();
}

// A token bucket, kept as the time at which the next write may go.
absl::Duration ApiWriter::ReserveSlot() {
  const absl::Duration spacing = absl::Seconds(1) / options_.writes_per_second;
  const Instant now = Instant::Now();
  const MutexLock lock(pacing_);
  next_slot_ = std::max(next_slot_, now - spacing * options_.burst) + spacing;
  return next_slot_ - now;
}

}  // namespace snug::kube
