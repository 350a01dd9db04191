#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/report/amounts.h"

namespace snug::cli {

// Of one container or one pod, as the mean over a workload's pods.
struct Sizes {
  Amounts requested;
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
  Amounts freed;
  Amounts lacking;
  // What would be freed too, if an HPA's target were an `AverageValue`.
  Amounts held_by_hpa;

  Totals& operator+=(const Totals& more);
};

struct Hold {
  // From the vocabulary of Events and metrics.
  std::string reason;
  std::string detail;
};

struct WorkloadRow {
  std::string ns;
  Name workload;
  // Both empty without an autoscaler.
  std::string autoscaler;
  std::string mode;
  // Whose `advised` and `other` are.
  std::string advice_source;
  std::string other_source;
  std::optional<int64_t> history_hours;
  bool thin = false;
  std::vector<std::pair<std::string, Sizes>> containers;
  Sizes per_pod;
  Totals totals;
  std::vector<Hold> holds;

  // Each reason once, with commas.
  std::string Reasons() const;
  std::string Details() const;
};

// For a core and for a GiB, per hour.
struct Prices {
  double cpu = 0;
  double memory = 0;
  std::string currency = "$";

  bool AreGiven() const { return cpu > 0 || memory > 0; }
  double PerMonth(const Amounts& amounts) const;
  // What is freed less what is lacking.
  double SavedPerMonth(const Totals& totals) const {
    return PerMonth(totals.freed) - PerMonth(totals.lacking);
  }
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
  Totals total;
  // What the report had to do without.
  std::vector<std::string> notes;

  void Add(WorkloadRow row);
  bool HasOtherAdvice() const;
};

WorkloadRow RowFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now);

// "5h", "7d", or "-".
std::string ShowHistory(const std::optional<int64_t>& hours);

}  // namespace snug::cli
