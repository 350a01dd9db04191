#include "libs/runtime/controller.h"
#include "services/quota/quota_reconciler.h"

int main(int argc, char** argv) {
  snug::runtime::Service service("quota", "Keeps status.used of ElasticQuotas.", 9814);
  return service.Main(argc, argv, [&] {
    snug::runtime::Controller controller(service);
    const auto quotas = std::make_unique<snug::quota::QuotaReconciler>(controller.environment());
    return controller.Serve();
  });
}
