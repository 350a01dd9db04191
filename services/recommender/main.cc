#include "libs/runtime/service.h"
#include "services/recommender/model_flags.h"
#include "services/recommender/recommender.h"

int main(int argc, char** argv) {
  snug::runtime::Service service(
      "recommender", "Turns usage and OOM kills into advice in VerticalPodAutoscalers.", 9811);
  snug::forecast::Settings settings;
  snug::recommender::AddModelFlags(service.flags(), settings);
  std::string name = "default";
  service.flags().Add("--recommender-name", name,
                      "Advise the VPAs that name this recommender, and those that name snug");
  return service.Main(argc, argv, [&] {
    return snug::recommender::Recommender(service, name,
                                          settings.Faster(service.options().time_scale))
        .Serve();
  });
}
