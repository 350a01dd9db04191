#pragma once

#include <functional>
#include <memory>
#include <set>

#include "libs/base/mutex.h"
#include "libs/http/server.h"
#include "tools/bench/plan.h"
#include "tools/sandbox/metrics_api.h"
#include "tools/sandbox/ports.h"
#include "tools/sandbox/sandbox.h"

namespace snug::bench {

// A sandbox in which only etcd, the API server and the simulated nodes still run. This process
// creates and binds pods, which is much faster than the controllers, and serves their usage.
// Thread-safe once it is up.
class Testbed {
 public:
  Testbed(Plan plan, const os::Path& dir, std::stop_token stop);

  absl::Status Up();
  // Returns when the workloads' pods run.
  absl::Status Load(const std::vector<Workload>& workloads);
  // The life of a pod in a rollout: created, bound, started, and an older one deleted.
  absl::Status ReplacePod(const Workload& workload, int64_t old_serial);
  // Gives a pod usage.
  void CountAsRunning(const ObjectKey& pod);

  absl::StatusOr<http::Response> Send(kube::Call call) const;
  absl::Status Patch(const std::string& path, const nlohmann::json& patch) const;
  // Asks until the answer is yes, for at most half an hour.
  absl::Status Await(const std::string& what, absl::Duration every,
                     const std::function<absl::StatusOr<bool>()>& check) const;
  // Calls `each` for 0 to `count` - 1 on several threads, until one fails.
  absl::Status InParallel(int64_t count, const std::function<absl::Status(int64_t)>& each) const;
  absl::Status Sleep(absl::Duration span) const;

  const Plan& plan() const { return plan_; }
  const sandbox::Sandbox& sandbox() const { return sandbox_; }
  uint16_t ReservePort() { return ports_.Reserve(); }

 private:
  absl::Status Create(const std::string& path, const nlohmann::json& object) const;
  absl::Status CreateNamespace(const std::string& name) const;
  absl::Status ServeUsage();
  sandbox::Samples Usage();

  const Plan plan_;
  const std::stop_token stop_;
  sandbox::Sandbox sandbox_;
  sandbox::Ports ports_;
  Registry registry_;
  std::unique_ptr<kube::Client> client_;

  Mutex mutex_;
  std::set<ObjectKey> running_ ABSL_GUARDED_BY(mutex_);
  int64_t polls_ ABSL_GUARDED_BY(mutex_) = 0;
  std::unique_ptr<http::Server> metrics_api_;
};

}  // namespace snug::bench
