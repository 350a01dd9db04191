#include "libs/base/status.h"
#include "libs/runtime/service.h"
#include "services/recommender/enrolment/enroller.h"
#include "services/recommender/model_flags.h"
#include "services/recommender/simplescale/factor_evaluator.h"
#include "services/recommender/vpa/vpa_reconciler.h"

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
  service.flags().Add("--recommender-name", options.name,
                      "Advise the VPAs that name this recommender, and those that name snug");

  return service.Main(argc, argv, [&]() -> absl::Status {
    const bool fetch_past = !prometheus_options.url.empty();
    if (!fetch_past) prometheus_options.url = "http://127.0.0.1:9090";
    SNUG_ASSIGN_OR_RETURN(const auto prometheus, snug::promql::Client::Create(prometheus_options));
    if (fetch_past) options.prometheus = prometheus.get();
    options.settings = options.settings.Faster(service.options().time_scale);
    snug::runtime::Controller controller(service);
    const auto factors =
        std::make_unique<recommender::FactorEvaluator>(service, controller, *prometheus);
    const auto enroller = std::make_unique<recommender::Enroller>(service, controller);
    service.SetAnnotation(snug::apis::kRecommenderNameAnnotation, options.name);
    return recommender::VpaReconciler(service, controller, options).Serve();
  });
}
