#include "libs/runtime/service.h"
#include "services/quota/quota_reconciler.h"

int main(int argc, char** argv) {
  snug::runtime::Service service("quota", "Keeps status.used of ElasticQuotas.", 9814);
  return service.Main(argc, argv, [&] { return snug::quota::QuotaReconciler(service).Serve(); });
}
