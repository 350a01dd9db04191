#include "services/scaler/metrics/forecaster.h"

#include <set>

#include "libs/bus/messages.h"
#include "libs/bus/subjects.h"
#include "libs/http/client.h"
#include "libs/savings/in_force.h"

namespace snug::scaler {

Forecaster::Forecaster(const Context& context, runtime::Controller& controller,
                       bus::Connection& bus)
    : context_(context),
      controller_(controller),
      bus_(bus),
      namespaces_(context.source.AddWhole<v1::Namespace>(apis::kNamespace.Id())),
      promised_(context.registry.Gauge(
          "snug_capacity_promised", "What the planner would yet take off requests, less growth.")),
      held_(context.registry.Gauge("snug_capacity_held",
                                   "What would then stay above the advice, by reason.")) {
  if (!context.options.dry_run) sources_.recommender_name = "default";
  controller.AddTask(std::bind_front(&Forecaster::Run, this));
}

void Forecaster::OnSurveyRequest(absl::string_view payload) {
  v1::SurveyRequest request;
  if (!bus::Decode(payload, request)) return;
  const MutexLock lock(mutex_);
  request_ = request;
}

v1::SurveyRequest Forecaster::TakeRequest() {
  const MutexLock lock(mutex_);
  return std::exchange(request_, {});
}

void Forecaster::ReadRecommenderName(const std::stop_token& stop) {
  const runtime::Options& options = context_.options;
  if (options.dry_run) return;
  const absl::StatusOr<JsonDocument> leases = context_.reader.FetchIfExists(
      absl::StrCat(
          apis::kLease.Path({.ns = options.ns}), "?labelSelector=",
          http::Escape("snug.dev/service=recommender,snug.dev/instance=" + options.instance)),
      stop);
  if (!leases.ok()) return;
  for (const Json lease : (*leases)["items"].Items()) {
    if (const Json name = lease["metadata"]["annotations"][apis::kRecommenderNameAnnotation])
      sources_.recommender_name = name.String();
  }
}

void Forecaster::Run(const std::stop_token& stop) {
  // A survey comes sooner, so that one forecast serves both.
  const absl::Duration longest = context_.options.Scaled(kForecastPeriod + absl::Minutes(5));
  Instant due;
  bus::Partitions shown;
  uint64_t survey = 0;
  bus::Partitions answered;
  while (os::Sleep(runtime::kSoon, stop)) {
    const bus::Partitions held = controller_.HeldPartitions();
    if (!context_.source.InSync()) {
      // A replica that has lost the bus gives its partitions away.
      if ((shown & ~held).any()) ForecastAll(survey, {}, stop);
      shown &= held;
      continue;
    }
    const v1::SurveyRequest request = TakeRequest();
    if (request.id() != 0 && std::exchange(survey, request.id()) != request.id()) answered.reset();
    const bus::Partitions asked = bus::Partitions(request.partitions()) & held & ~answered;
    // At once after a hand-over, or two replicas would count one namespace.
    if (asked.none() && held == shown && context_.clock.Monotonic() < due) continue;
    ReadRecommenderName(stop);
    answered |= ForecastAll(survey, asked, stop);
    shown = held;
    due = context_.clock.Monotonic() + longest;
  }
}

bus::Partitions Forecaster::ForecastAll(uint64_t survey, bus::Partitions asked,
                                        const std::stop_token& stop) {
  const std::string subject = bus::SurveyAnswers(context_.options.instance, survey);
  bus::SurveyAnswer answer([&](const v1::SurveyPart& part) {
    bus_.Publish(subject, part.SerializeAsString()).IgnoreError();
  });
  std::set<std::string> namespaces;
  for (const ObjectKey& pod : context_.view.headroom().pods().AllKeys()) namespaces.insert(pod.ns);
  for (const std::string& ns : namespaces) {
    if (stop.stop_requested()) return {};
    const auto object = namespaces_.Find({.name = ns});
    Forecast forecast = ForecastFor(ns, object ? *object : v1::Namespace::default_instance(),
                                    sources_, asked[bus::PartitionOf(ns)], context_);
    Show(ns, forecast);
    for (v1::PodsAlike& pods : forecast.survey) answer.Add(std::move(pods));
  }
  rounds_.Finish();
  // The pods of a partition that has moved meanwhile may have been missed.
  asked &= controller_.HeldPartitions();
  if (asked.any()) answer.Finish(asked);
  return asked;
}

void Forecaster::Show(const std::string& ns, const Forecast& forecast) {
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    rounds_.Set(promised_, {{"namespace", ns}, {"resource", name}},
                savings::Of(forecast.net, resource));
    for (const auto& [reason, amounts] : forecast.held) {
      rounds_.Set(held_, {{"namespace", ns}, {"resource", name}, {"reason", reason}},
                  savings::Of(amounts, resource));
    }
  }
}

}  // namespace snug::scaler
