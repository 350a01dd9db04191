#include "services/scaler/metrics/forecaster.h"

#include <set>

#include "libs/bus/messages.h"
#include "libs/bus/subjects.h"
#include "libs/savings/in_force.h"

namespace snug::scaler {

Forecaster::Forecaster(const Context& context, runtime::Controller& controller,
                       bus::Connection& bus)
    : context_(context),
      controller_(controller),
      bus_(bus),
      promised_(context.registry.Gauge(
          "snug_capacity_promised", "What the planner would yet take off requests, less growth.")),
      held_(context.registry.Gauge("snug_capacity_held",
                                   "What would then stay above the advice, by reason.")) {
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

void Forecaster::Run(const std::stop_token& stop) {
  // A survey comes sooner, so that one forecast serves both.
  const absl::Duration longest = context_.options.Scaled(kForecastPeriod + absl::Minutes(5));
  Instant due;
  bus::Partitions shown;
  uint64_t survey = 0;
  bus::Partitions answered;
  while (os::Sleep(runtime::kSoon, stop)) {
    const bus::Partitions held = controller_.HeldPartitions();
    if (!context_.source.InSync()) continue;
    const v1::SurveyRequest request = TakeRequest();
    if (request.id() != 0 && std::exchange(survey, request.id()) != request.id()) answered.reset();
    const bus::Partitions asked = bus::Partitions(request.partitions()) & held & ~answered;
    // At once after a hand-over, or two replicas would count one namespace.
    if (asked.none() && held == shown && context_.clock.Monotonic() < due) continue;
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
    Forecast forecast = ForecastFor(ns, asked[bus::PartitionOf(ns)], context_);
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
