#pragma once

#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "integration-tests/faults/api.h"
#include "integration-tests/faults/evicted_workload.h"

namespace snug::test {

// What the cluster holds while faults strike. Each shop is a namespace with an ElasticQuota and:
//
//   web         takes advice from the test, and may be resized or evicted; its pods sleep and wake
//   steady      could only be evicted, and never needs to be
//   learned-N   takes Snug's advice, and has used more memory once than it ever will again
//   scaled-N    has a CPU request that one factor multiplies once
//
// In the namespace "tight", two pods take turns at wanting more than their quota has left.
// Two EvictedWorkloads are in further namespaces, so that one can begin before the other has ended.
class Scene {
 public:
  static constexpr const char* kTight = "tight";
  static constexpr const char* kTightMostCpu = "3";
  // For pods that no autoscaler or quota concerns.
  static constexpr const char* kVisitors = "visitors";
  static constexpr const char* kUnscaled = "400m";
  static constexpr const char* kScaledOnce = "600m";
  static constexpr const char* kMemoryPeak = "900Mi";
  // In every pod's environment.
  static constexpr const char* kSecret = "correct-horse-battery-staple";
  // Of the recommender, so that a history's hour takes 10 s.
  static constexpr int kTimeScale = 360;

  static std::vector<std::string> Shops();

  explicit Scene(TestCluster& cluster);

  // Creates whatever is missing.
  void Populate();
  // A history's peak would otherwise grow old, which is no loss.
  void ReplaceLearnedWorkloads();
  // Deletes an earlier one in exchange.
  void AddScaledWorkload();
  void Advise(const ObjectKey& vpa, const std::string& target) const;
  // Takes the place of the older of the two.
  void BeginEvictions(const std::string& ns);
  const EvictedWorkload& OlderEvicted() const { return evicted_.at(begun_ % 2); }
  const EvictedWorkload& NewerEvicted() const { return evicted_.at((begun_ + 1) % 2); }

 private:
  void AddAdvised(const std::string& ns, const Deployment& deployment, const std::string& mode,
                  const std::string& target) const;
  void TeachPeak(const std::string& ns) const;
  std::string Learned() const { return "learned-" + std::to_string(generation_); }

  const Api api_;
  std::array<EvictedWorkload, 2> evicted_;
  size_t begun_ = 0;
  int generation_ = 0;
  std::atomic<size_t> scaled_ = 0;
};

// A pod that no node takes.
std::string VisitorPod(const std::string& name);

}  // namespace snug::test
