#include "libs/base/status.h"
#include "libs/bus/oom_log.h"
#include "libs/bus/usage.h"
#include "libs/runtime/controller.h"
#include "services/recommender/enrolment/enroller.h"
#include "services/recommender/model_flags.h"
#include "services/recommender/simplescale/factor_evaluator.h"
#include "services/recommender/vpa/vpa_reconciler.h"

namespace snug::recommender {
namespace {

void FollowKills(runtime::Service& service, const runtime::Controller& controller,
                 VpaReconciler& vpas, const std::stop_token& stop) {
  // A kill can be placed only once its namespace's policies are here, so each change of partitions
  // reads the log again.
  uint64_t synced_partitions = 0;
  const auto generation = [&] {
    const uint64_t held = controller.HeldPartitions().to_ullong();
    if (controller.environment().source.InSync()) synced_partitions = held;
    return synced_partitions;
  };
  bus::OomLog(service.bus(), service.options().instance)
      .Follow(service.registry(), generation, std::bind_front(&VpaReconciler::OnKill, &vpas), stop);
}

absl::Status Serve(runtime::Service& service, VpaReconciler::Options options,
                   promql::Client::Options prometheus_options,
                   const promql::NamespaceAccess& factor_access) {
  const bool fetch_past = !prometheus_options.url.empty();
  if (!fetch_past) prometheus_options.url = "http://127.0.0.1:9090";
  SNUG_ASSIGN_OR_RETURN(const auto prometheus, promql::Client::Create(prometheus_options));
  // Users of the plugin read the Lease too, so a URL that may have a secret in it stays out.
  if (fetch_past && prometheus_options.url.find_first_of("@?") == std::string::npos) {
    service.SetAnnotation(apis::kPrometheusAnnotation, prometheus_options.url);
    if (prometheus_options.insecure)
      service.SetAnnotation(apis::kPrometheusInsecureAnnotation, "true");
    if (!prometheus->matchers().empty())
      service.SetAnnotation(promql::kMatchersAnnotation, prometheus->matchers());
  }
  if (fetch_past) options.prometheus = prometheus.get();
  options.settings = options.settings.Faster(service.options().time_scale);
  service.SetAnnotation(apis::kRecommenderNameAnnotation, options.name);

  runtime::Controller controller(service);
  const runtime::Environment& environment = controller.environment();
  const auto factors = std::make_unique<FactorEvaluator>(environment, *prometheus, factor_access);
  runtime::Controls controls(service, /*keeps_lease=*/false);
  controller.AddTask(std::bind_front(&runtime::Controls::Run, &controls));
  const auto enroller = std::make_unique<Enroller>(environment, controls);

  VpaReconciler vpas(environment, options);
  controller.AddTask(std::bind_front(&VpaReconciler::FetchPastUsage, &vpas));
  controller.AddTask([&](const std::stop_token& stop) {
    while (fetch_past && os::Sleep(absl::Seconds(2), stop))
      service.SetAnnotation(apis::kHistoryErrorAnnotation, vpas.ProblemOfPrometheus());
  });
  controller.AddTask(
      [&](const std::stop_token& stop) { FollowKills(service, controller, vpas, stop); });
  controller.OnHandOver([&](bus::Partitions partitions, const std::stop_token& lost) {
    vpas.HandOver(partitions, controller.hand_over_writer(), runtime::Controller::kHandOverTime,
                  lost);
  });
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription subscription,
      bus::SubscribeToUsage(service.bus(), service.registry(), service.options().instance,
                            std::bind_front(&VpaReconciler::OnUsage, &vpas)));
  return controller.Serve();
}

}  // namespace
}  // namespace snug::recommender

int main(int argc, char** argv) {
  namespace recommender = snug::recommender;
  snug::runtime::Service service(
      "recommender",
      "Turns usage into advice, syncs Katalyst's recommendations, and evaluates scale factors.",
      9811);
  recommender::VpaReconciler::Options options;
  recommender::AddModelFlags(service.flags(), options.settings);
  snug::promql::Client::Options prometheus_options;
  prometheus_options.AddTo(service.flags(),
                           "Where new workloads' past usage is read, and scale factors are "
                           "evaluated. Without it, only factors are, at http://127.0.0.1:9090");
  service.flags().Add("--history-queries-per-second", options.queries_per_second, 0.01, 1000,
                      "Most queries to Prometheus for past usage");
  snug::promql::NamespaceAccess factor_access;
  service.flags().Add("--allow-factor-series", "NS:NS", "",
                      "Let the factors in the first namespace query the second's series. Either "
                      "may be *. Repeatable",
                      std::bind_front(&snug::promql::NamespaceAccess::Allow, &factor_access));
  service.flags().Add("--recommender-name", options.name,
                      "Advise the VPAs that name this recommender, and those that name snug");

  return service.Main(argc, argv, [&] {
    return recommender::Serve(service, options, prometheus_options, factor_access);
  });
}
