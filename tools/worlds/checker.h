#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "simulation/world.h"

namespace snug::worlds {

struct Violation {
  // Such as "Bounds".
  std::string rule;
  // The name of the workload.
  std::string workload;
  // Zero if it concerns the whole run.
  simulation::Seconds at = 0;
  std::string what;
};

// Watches a world under Snug for what must never happen. It states the rules again, on purpose, and
// asks none of Snug's code.
class Checker {
 public:
  explicit Checker(const simulation::Scenario& scenario);

  void OnHappening(const simulation::World& world, const simulation::Happening& happening);
  void OnMinute(const simulation::World& world);
  void Compare(const simulation::Outcome& snug, const simulation::Outcome& unchanged);

  // The first of each rule and workload.
  const std::vector<Violation>& violations() const { return violations_; }
  // The kinds of harm that come of sharing fewer nodes, which no rule forbids: busy nodes, a Job's
  // wait for a new one, and a wait in a pool that cannot grow and that needy neighbours have
  // filled.
  const std::set<std::string>& side_effects() const { return side_effects_; }

 private:
  using Pod = simulation::Pod;

  void Note(const std::string& rule, const simulation::Workload& workload, const std::string& what);
  const v1::SizingPolicy& VpaOf(const Pod& pod) const;
  bool WasOutOfAction(absl::Duration within) const;

  void CheckBounds(const Pod& pod);
  void CheckPace(const Pod& pod);
  void CheckEviction(const Pod& pod);
  void CheckReplacement(const Pod& pod);
  void CheckRestart(const Pod& pod);
  void CheckPending(const simulation::World& world, const Pod& pod);

  const simulation::Scenario& scenario_;
  simulation::Seconds now_ = 0;
  // By UID, those of the last day.
  std::map<std::string, std::deque<simulation::Seconds>> resizes_;
  // By workload, when its operator has replaced a pod in the last week.
  std::map<std::string, std::deque<simulation::Seconds>> replacements_;
  // When the restarts so far will have been paid for, at the cluster's rate.
  double restarts_paid_until_ = 0;
  // By workload, when a limit, a node or a quota last held it back.
  std::map<std::string, simulation::Seconds> short_at_;
  // By UID, of the pods that are Pending only for their size.
  std::map<std::string, simulation::Seconds> could_run_since_;
  std::vector<Violation> violations_;
  std::set<std::string> side_effects_;
};

}  // namespace snug::worlds
