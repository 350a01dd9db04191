#include "services/scaler/simplescale/field_scaler.h"

#include <list>

#include <absl/strings/str_join.h>

#include "libs/apis/simplescale.h"
#include "libs/base/status.h"
#include "libs/planner/reason.h"
#include "libs/resources/containers.h"
#include "libs/telemetry/log.h"

namespace snug::scaler {
namespace {

constexpr absl::Duration kGatherTime = absl::Milliseconds(100);

absl::StatusOr<std::vector<Json>> TargetsIn(const absl::StatusOr<JsonDocument>& read,
                                            const v1::FieldScaler& scaler) {
  SNUG_RETURN_IF_ERROR(read.status());
  return scaler.target().name().empty() ? (*read)["items"].Items() : std::vector{read->root()};
}

}  // namespace

FieldScaler::FieldScaler(const Context& context, kube::Client& client, kube::Discovery& discovery,
                         factors::Permissions permissions, absl::Duration interval)
    : context_(context),
      client_(client),
      discovery_(discovery),
      permissions_(std::move(permissions)),
      interval_(interval),
      queue_(context_.queues.Add("fields", std::bind_front(&FieldScaler::Reconcile, this))),
      scalers_(context_.source.Add<v1::FieldScaler>(
          apis::kSimpleAutoScaler.Id(),
          [this](const ObjectKey& key) { queue_.Add(key, kGatherTime); })) {
  context_.source.Add<v1::ScaleFactor>(apis::kScaleFactor.Id(), [this](const ObjectKey& factor) {
    for (const auto& scaler : context_.view.field_scalers().In(factor.ns)) {
      for (const v1::FieldPolicy& policy : scaler->policies()) {
        if (policy.source().name() == factor.name) queue_.Add(KeyOf(scaler->meta()), kGatherTime);
      }
    }
  });
}

absl::StatusOr<runtime::Requeue> FieldScaler::Reconcile(const ObjectKey& key,
                                                        const std::stop_token& stop) {
  if (!context_.source.InSync()) return runtime::kSoon;
  kube::Writer& writer = context_.writer;
  const auto scaler = scalers_.Find(key);
  const std::string earlier_failure = SwapFailure(key, "");
  if (!scaler || writer.RecordIfMalformed(apis::kSimpleAutoScaler, scaler->meta(), stop))
    return runtime::kNever;

  if (scaler->meta().paused() || !context_.view.WhatIsPaused(key.ns).empty()) return interval_;

  const absl::StatusOr<JsonDocument> targets = ReadTargets(*scaler, stop);
  factors::Readings readings{.targets = TargetsIn(targets, *scaler),
                             .others = context_.view.field_scalers().In(key.ns),
                             .write_failure = earlier_failure};
  std::list<absl::StatusOr<JsonDocument>> sources;
  for (const v1::FieldPolicy& policy : scaler->policies()) {
    if (!policy.problem().empty() || !targets.ok()) continue;
    const auto& source = sources.emplace_back(ReadSource(*scaler, policy.source(), stop));
    readings.sources[policy.name()] =
        source.ok() ? absl::StatusOr<Json>(source->root()) : source.status();
  }

  const factors::Pass pass =
      PlanPass(*scaler, readings, permissions_, context_.options.time_scale, context_.clock.Now());
  if (const std::optional<std::string> patch = apis::StatusPatch(*scaler, pass.status)) {
    SNUG_RETURN_IF_ERROR(writer.ApplyToStatus(apis::kSimpleAutoScaler, scaler->meta(),
                                              {.body = *patch, .why = "a pass"}, stop));
  }
  absl::Status failure;
  bool conflict = false;
  for (const factors::TargetEdits& edits : pass.targets) {
    const absl::Status status = WriteWhatIsAccepted(*scaler, edits, stop);
    conflict = conflict || absl::IsAborted(status);
    if (!absl::IsAborted(status)) failure.Update(status);
  }
  SwapFailure(key, std::string(failure.message()));
  if (!failure.ok()) log::Warning("cannot scale", {{"scaler", key.ToString()}, failure});
  return conflict ? runtime::kSoon : interval_;
}

absl::StatusOr<FieldScaler::FoundKind> FieldScaler::Resolve(const std::string& api_version,
                                                            const std::string& kind,
                                                            const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(std::string plural, discovery_.PluralOf(api_version, kind, stop));
  return FoundKind{.api_version = api_version, .name = kind, .plural = std::move(plural)};
}

absl::StatusOr<JsonDocument> FieldScaler::ReadTargets(const v1::FieldScaler& scaler,
                                                      const std::stop_token& stop) {
  SNUG_RETURN_IF_ERROR(permissions_.CheckTarget(scaler));
  SNUG_ASSIGN_OR_RETURN(const FoundKind kind,
                        Resolve(scaler.target_api_version(), scaler.target().kind(), stop));
  std::string path =
      kind.Get().Path({.ns = scaler.meta().namespace_(), .name = scaler.target().name()});
  if (scaler.target().name().empty()) {
    const std::map<std::string, std::string> labels(scaler.selector().begin(),
                                                    scaler.selector().end());
    absl::StrAppend(&path, "?limit=", factors::kMostFields + 1, "&labelSelector=",
                    http::Escape(absl::StrJoin(labels, ",", absl::PairFormatter("="))));
  }
  return client_.Fetch({.path = path, .stop = stop});
}

absl::StatusOr<JsonDocument> FieldScaler::ReadSource(const v1::FieldScaler& scaler,
                                                     const v1::FactorSource& source,
                                                     const std::stop_token& stop) {
  SNUG_RETURN_IF_ERROR(permissions_.CheckSource(scaler, source));
  SNUG_ASSIGN_OR_RETURN(const FoundKind kind, Resolve(source.api_version(), source.kind(), stop));
  const std::string& ns =
      source.namespace_().empty() ? scaler.meta().namespace_() : source.namespace_();
  return client_.Fetch({.path = kind.Get().Path({.ns = ns, .name = source.name()}), .stop = stop});
}

absl::Status FieldScaler::Write(const v1::FieldScaler& scaler, const factors::TargetEdits& edits,
                                const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const FoundKind kind,
                        Resolve(scaler.target_api_version(), scaler.target().kind(), stop));
  const std::string why =
      absl::StrCat(Describe(edits.edits), " as ", scaler.meta().name(), " desires");
  kube::Writer& writer = context_.writer;
  SNUG_RETURN_IF_ERROR(writer.Apply(
      kind.Get(), edits.target,
      {.content_type = kube::kJsonPatch, .body = PatchOf(edits.edits, &edits.target), .why = why},
      stop));
  const std::string reason(NameOf(planner::Reason::kScaled));
  context_.send_decision(kind.name, edits.target, reason, why);
  writer.Record(kind.Get(), edits.target, {.reason = reason, .message = why}, stop);
  return absl::OkStatus();
}

// One refused value must not hold up the object's other fields.
absl::Status FieldScaler::WriteWhatIsAccepted(const v1::FieldScaler& scaler,
                                              const factors::TargetEdits& edits,
                                              const std::stop_token& stop) {
  const absl::Status together = Write(scaler, edits, stop);
  if (!absl::IsFailedPrecondition(together) || edits.edits.size() == 1) return together;
  for (const factors::Edit& edit : edits.edits) {
    // The object then has a new version, so the rest waits for the next pass.
    if (Write(scaler, {.target = edits.target, .edits = {edit}}, stop).ok()) break;
  }
  return together;
}

std::string FieldScaler::SwapFailure(const ObjectKey& key, const std::string& failure) {
  const MutexLock lock(mutex_);
  std::string earlier = std::exchange(write_failures_[key], failure);
  if (failure.empty()) write_failures_.erase(key);
  return earlier;
}

}  // namespace snug::scaler
