#include "libs/runtime/service.h"
#include "services/scaler/scaler.h"

int main(int argc, char** argv) {
  snug::runtime::Service service(
      "scaler", "Resizes running pods in place: to their advice, and as they sleep and wake.",
      9812);
  snug::sizing::Pace pace;
  service.flags().Add("--in-recommendation-bounds-eviction-lifetime-threshold", pace.pod_age,
                      "Age from which a pod within the advice's bounds follows the target");
  service.flags().Add("--pod-update-threshold", pace.difference, 0, 100,
                      "How far from the target such a pod must be");
  service.flags().Add(
      "--evict-after-oom-threshold", pace.quick_oom,
      "A container that is OOM-killed this soon after starting follows the target at once");
  return service.Main(argc, argv, [&] {
    return snug::scaler::Scaler(service, pace.Faster(service.options().time_scale)).Serve();
  });
}
