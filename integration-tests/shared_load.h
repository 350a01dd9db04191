#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>

#include "integration-tests/test_cluster.h"
#include "libs/apis/kinds.h"
#include "libs/apis/pod.h"

namespace snug::test {

// Does for a Deployment what a Service would: its ready pods share a demand for CPU. A new pod
// must bring none of its own.
class SharedLoad {
 public:
  SharedLoad(const TestCluster& cluster, std::string ns, std::string name, int64_t bytes)
      : cluster_(cluster), ns_(std::move(ns)), name_(std::move(name)), bytes_(bytes) {}

  // Spreads the demand. Returns the number of pods if their HPA has seen all of it on that many,
  // and wants no other number, and else 0.
  int64_t PodsAtRestUnder(int64_t millicores) {
    const int64_t pods = Spread(millicores);
    const JsonDocument hpa = cluster_.Get(apis::kHorizontalPodAutoscaler.Path({ns_, name_}));
    const std::vector<Json> metrics = hpa["status"]["currentMetrics"].Items();
    const bool rests = pods > 0 && !metrics.empty() &&
                       hpa["status"]["currentReplicas"].Int() == pods &&
                       hpa["status"]["desiredReplicas"].Int() == pods &&
                       metrics[0]["resource"]["current"]["averageValue"].Text() ==
                           absl::StrCat(millicores / pods, "m");
    return rests ? pods : 0;
  }

 private:
  int64_t Spread(int64_t millicores) {
    std::vector<std::string> ready;
    const JsonDocument list =
        cluster_.Get(apis::kPod.Path({.ns = ns_}) + "?labelSelector=app%3D" + name_);
    for (const Json item : list["items"].Items()) {
      const v1::Pod pod = Must(apis::PodFromJson(item));
      if (pod.ready() && !pod.meta().deleting()) ready.push_back(pod.meta().name());
    }
    // Those that give go first, or the HPA might see too much.
    std::ranges::sort(ready, std::greater(), [&](const std::string& pod) { return shares_[pod]; });
    for (const std::string& pod : ready) {
      const int64_t share = millicores / std::ssize(ready);
      if (shares_[pod] == share) continue;
      cluster_.Kubectl({"annotate", "-n", ns_, "pod", pod, "--overwrite",
                        absl::StrCat(R"(sandbox.snug.dev/usage={"app":)",
                                     AmountsJson(absl::StrCat(share, "m/", bytes_)), "}")});
      shares_[pod] = share;
    }
    return std::ssize(ready);
  }

  const TestCluster& cluster_;
  const std::string ns_;
  const std::string name_;
  const int64_t bytes_;
  // Millicores by pod.
  std::map<std::string, int64_t> shares_;
};

}  // namespace snug::test
