#include "libs/runtime/service.h"
#include "services/watcher/watcher.h"

int main(int argc, char** argv) {
  snug::runtime::Service service(
      "watcher", "Watches pods, workloads, autoscalers and quotas, and publishes them with usage.",
      9810);
  absl::Duration usage_interval = absl::Minutes(1);
  service.flags().Add("--usage-interval", usage_interval, "Time between polls of metrics.k8s.io");
  return service.Main(argc, argv, [&] {
    return snug::watcher::Watcher(service, service.options().Scaled(usage_interval)).Serve();
  });
}
