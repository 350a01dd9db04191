#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>

#include "libs/forecast/advice.h"
#include "snug/v1/usage.pb.h"

namespace snug::recommender {

struct WorkloadKey {
  std::string ns;
  std::string kind;
  std::string name;

  static WorkloadKey Of(const std::string& ns, const v1::ObjectRef& ref) {
    return {.ns = ns, .kind = ref.kind(), .name = ref.name()};
  }
  friend auto operator<=>(const WorkloadKey&, const WorkloadKey&) = default;
};

// What each workload has used. It is kept by workload rather than by pod labels, so it outlasts
// rollouts and grows only with the number of workloads. No I/O; `settings` must outlive it.
class Histories {
 public:
  explicit Histories(const forecast::Settings& settings) : settings_(settings) {}

  // Leaves out containers that are asleep or that only run at start-up.
  void AddUsage(const WorkloadKey& workload, const v1::Pod& pod, const v1::PodUsage& usage);
  void AddKill(const WorkloadKey& workload, const v1::OomKill& kill);

  forecast::AdviceList Advise(const v1::SizingPolicy& policy) const;

  // Drops what has expired in a namespace, and what is kept for pods that are gone. Returns whether
  // anything is left.
  bool Sweep(const std::string& ns, const std::set<std::string>& live_pod_uids, absl::Time now);

  size_t size() const { return workloads_.size(); }

 private:
  forecast::ContainerHistory& HistoryOf(const WorkloadKey& workload, const std::string& container);

  const forecast::Settings& settings_;
  std::map<WorkloadKey, forecast::WorkloadHistory> workloads_;
};

}  // namespace snug::recommender
