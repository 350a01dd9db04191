#include "libs/base/status.h"
#include "libs/runtime/service.h"
#include "services/watcher/watcher.h"

int main(int argc, char** argv) {
  snug::runtime::Service service(
      "watcher", "Watches pods, workloads, autoscalers and quotas, and publishes them with usage.",
      9810);
  absl::Duration usage_interval = absl::Minutes(1);
  service.flags().Add("--usage-interval", usage_interval, "Time between polls for usage");
  snug::promql::Client::Options prometheus_options;
  prometheus_options.AddTo(service.flags(),
                           "Read usage from here, in place of metrics.k8s.io. Without it, "
                           "throttling and kills are read from the recommender's");
  bool keeps_metrics_api = false;
  service.flags().Add("--keep-metrics-api", keeps_metrics_api,
                      "Read only throttling and kills from --prometheus-url, and not usage");
  return service.Main(argc, argv, [&]() -> absl::Status {
    std::unique_ptr<snug::promql::Client> prometheus;
    if (!prometheus_options.url.empty()) {
      SNUG_ASSIGN_OR_RETURN(prometheus, snug::promql::Client::Create(prometheus_options));
    }
    return snug::watcher::Watcher(service, {.interval = service.options().Scaled(usage_interval),
                                            .prometheus = prometheus.get(),
                                            .keeps_metrics_api = keeps_metrics_api})
        .Serve();
  });
}
