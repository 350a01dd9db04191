#include "libs/base/status.h"
#include "libs/runtime/service.h"
#include "services/recommender/factor_evaluator.h"
#include "services/recommender/model_flags.h"
#include "services/recommender/recommender.h"

int main(int argc, char** argv) {
  namespace recommender = snug::recommender;
  snug::runtime::Service service(
      "recommender",
      "Turns usage into advice, syncs Katalyst's recommendations, and evaluates scale factors.",
      9811);
  snug::forecast::Settings settings;
  recommender::AddModelFlags(service.flags(), settings);
  recommender::Prometheus::Options prometheus_options;
  prometheus_options.AddTo(service.flags());
  std::string name = "default";
  service.flags().Add("--recommender-name", name,
                      "Advise the VPAs that name this recommender, and those that name snug");

  return service.Main(argc, argv, [&]() -> absl::Status {
    SNUG_ASSIGN_OR_RETURN(const auto prometheus,
                          recommender::Prometheus::Create(prometheus_options));
    snug::runtime::Controller controller(service);
    const auto factors =
        std::make_unique<recommender::FactorEvaluator>(service, controller, *prometheus);
    return recommender::Recommender(service, controller, name,
                                    settings.Faster(service.options().time_scale))
        .Serve();
  });
}
