#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/report/amounts.h"
#include "libs/savings/pod_survey.h"
#include "libs/savings/pool_survey.h"

namespace snug::cli {

// Of one container or one pod, as the mean over a workload's pods.
struct Sizes {
  // Both as they are in force. A resource without a limit has zero.
  Amounts requested;
  Amounts limits;
  std::optional<Amounts> used;
  // The highest use of the last eight days.
  std::optional<Amounts> peak;
  std::optional<Amounts> advised;
  // By somebody else.
  std::optional<Amounts> other;
};

// Of all pods together. What has no advice, or is asleep, counts as advised what it has.
struct Totals {
  size_t workloads = 0;
  size_t pods = 0;
  Amounts requested;
  std::optional<Amounts> used;
  Amounts advised;
  // What the planner would take off requests and add to them, once its waits are over.
  Amounts freed;
  Amounts growth;
  // By reason, what would then stay above the advice.
  std::map<std::string, Amounts> held;
  // Below the advice.
  Amounts lacking;
  size_t starved_pods = 0;
  // Templates less requests: now, and over the last 30 days in core-hours and byte-hours.
  Amounts realised;
  Amounts realised_hours;
  // What would be freed too, if an HPA's target were an `AverageValue`.
  Amounts held_by_hpa;

  Totals& operator+=(const Totals& more);
};

struct Hold {
  // From the vocabulary of Events and metrics.
  std::string reason;
  std::string detail;
};

struct StarvedPod {
  std::string name;
  Hold cause;
};

// Of one resource of one pod. Each point holds until the next, and has its time in Unix seconds.
struct Timeline {
  using Points = std::vector<std::pair<int64_t, double>>;

  Points use;
  Points request;
  Points limit;
};

struct WorkloadRow {
  std::string ns;
  Name workload;
  // Both empty without an autoscaler.
  std::string autoscaler;
  std::string mode;
  bool has_opted_out = false;
  // Whose `advised` and `other` are.
  std::string advice_source;
  std::string other_source;
  std::optional<int64_t> history_hours;
  bool thin = false;
  std::vector<std::pair<std::string, Sizes>> containers;
  Sizes per_pod;
  Totals totals;
  std::vector<Hold> holds;
  std::vector<StarvedPod> starved;
  // The value of the label that the report is grouped by.
  std::string group;
  savings::PodPromises promises;
  // By resource, and only for a page.
  std::array<Timeline, kResources.size()> timelines;

  // Each reason once, with commas.
  std::string Reasons() const;
  std::string Details() const;
  std::map<std::string, std::vector<const StarvedPod*>> StarvedByCause() const;
};

// For a core and for a GiB, per hour.
struct Prices {
  double cpu = 0;
  double memory = 0;
  std::string currency = "$";

  bool AreGiven() const { return cpu > 0 || memory > 0; }
  double PerMonth(const Amounts& amounts) const;
  // The promise: what would be freed less what would grow.
  double SavedPerMonth(const Totals& totals) const {
    return PerMonth(totals.freed - totals.growth);
  }
  // Of core-hours and byte-hours.
  double OfHours(const Amounts& hours) const;
  // "-$12.50".
  std::string Show(double money) const;
};

struct Report {
  // Such as "namespace shop".
  std::string scope;
  absl::Time made;
  Prices prices;
  std::vector<WorkloadRow> workloads;
  std::map<std::string, Totals> namespaces;
  // The key of a label, or empty, and the totals by its value.
  std::string group_by;
  std::map<std::string, Totals> groups;
  Totals total;
  // None unless the report has seen all pods.
  std::vector<savings::PoolOutlook> pools;
  // What the report had to do without.
  std::vector<std::string> notes;

  void Add(WorkloadRow row);
  bool HasOtherAdvice() const;
};

WorkloadRow RowFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now);

// The step that would release what that reason holds.
std::string StepToRelease(const std::string& reason);

// "62% cpu, 80% memory".
std::string ShowShares(const savings::NodePool& pool);

// "5h", "7d", or "-".
std::string ShowHistory(const std::optional<int64_t>& hours);

}  // namespace snug::cli
