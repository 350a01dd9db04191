#include "services/recommender/simplescale/factor_evaluator.h"

#include <algorithm>

#include "libs/apis/simplescale.h"
#include "libs/base/status.h"
#include "libs/factors/factor.h"

namespace snug::recommender {
namespace {

constexpr absl::Duration kRetryAfter = absl::Seconds(10);

absl::StatusOr<std::optional<double>> PeakOfLastHour(promql::Client& prometheus,
                                                     const std::string& query, absl::Time now,
                                                     const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const auto range, prometheus.Range({.expression = query,
                                                            .start = now - absl::Hours(1),
                                                            .end = now,
                                                            .step = absl::Minutes(5)},
                                                           stop));
  return apis::PeakOf(range);
}

}  // namespace

FactorEvaluator::FactorEvaluator(const runtime::Environment& environment,
                                 promql::Client& prometheus, promql::NamespaceAccess access)
    : environment_(environment),
      prometheus_(prometheus),
      access_(std::move(access)),
      queue_(environment.queues.Add("factors", std::bind_front(&FactorEvaluator::Reconcile, this))),
      factors_(environment.source.Add<v1::ScaleFactor>(
          apis::kScaleFactor.Id(), [this](const ObjectKey& key) { queue_.Add(key); })),
      queries_(environment.registry.Counter("snug_prometheus_queries_total",
                                            "Queries for scale factors, by result.")) {}

absl::StatusOr<runtime::Requeue> FactorEvaluator::Reconcile(const ObjectKey& key,
                                                            const std::stop_token& stop) {
  if (!environment_.source.InSync()) return runtime::kSoon;
  kube::Writer& writer = environment_.writer;
  const auto factor = factors_.Find(key);
  if (!factor || writer.RecordIfMalformed(apis::kScaleFactor, factor->meta(), stop))
    return runtime::kNever;

  const absl::Time now = environment_.clock.Now();
  const absl::Duration cooldown =
      environment_.options.Scaled(absl::Milliseconds(factor->cooldown_millis()));
  const absl::Duration wait =
      absl::FromUnixSeconds(factor->status().updated_unix_seconds()) + cooldown - now;
  absl::StatusOr<std::string> query = Invalid("spec.query is empty");
  if (!factor->query().empty()) {
    query = Annotate(access_.Confine(key.ns, factor->query(), prometheus_.matchers()),
                     "spec.query is refused");
  }
  const bool can_query = factor->problem().empty() && query.ok();
  if (can_query && wait >= absl::ZeroDuration())
    return std::min(wait, cooldown) + absl::Milliseconds(1);

  absl::StatusOr<std::optional<double>> peak =
      query.ok() ? Invalid(factor->problem()) : query.status();
  if (can_query) {
    peak = PeakOfLastHour(prometheus_, *query, now, stop);
    queries_.Add({{"result", peak.ok() ? "ok" : "error"}}).Increment();
  }
  if (const std::optional<std::string> defaults =
          peak.ok() ? apis::DefaultsPatch(*factor) : std::nullopt) {
    // The status follows when this write comes back, with the new version.
    SNUG_RETURN_IF_ERROR(writer.Apply(apis::kScaleFactor, factor->meta(),
                                      {.body = *defaults, .why = "defaults"}, stop));
    if (!writer.dry_run()) return runtime::kNever;
  }
  const v1::ScaleFactorStatus status =
      factors::NextStatus(*factor, peak, now, /*confined=*/!access_.ReadsAll(key.ns));
  if (const std::optional<std::string> patch = apis::StatusPatch(*factor, status)) {
    SNUG_RETURN_IF_ERROR(writer.ApplyToStatus(apis::kScaleFactor, factor->meta(),
                                              {.body = *patch, .why = "a query's result"}, stop));
  }
  return can_query ? environment_.options.Scaled(kRetryAfter) : runtime::kNever;
}

}  // namespace snug::recommender
