#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "libs/runtime/work_queue.h"

namespace snug::runtime {

// The work queues of one service, each with its reconciler. A Controller gives them threads. A test
// or a simulation runs them on its own thread, and moves the clock to the next key that is due.
class Queues {
 public:
  Queues(Registry& registry, const Clock& clock) : registry_(registry), clock_(clock) {}

  // Only before any key is run.
  WorkQueue& Add(const std::string& name, Reconcile reconcile);

  // Puts `wrap` around the reconciler of each queue so far.
  void Wrap(const std::function<Reconcile(Reconcile)>& wrap);

  // A worker's loop for each queue. Several threads may run the same one.
  std::vector<std::function<void(const std::stop_token&)>> WorkerLoops();

  // Reconciles one due key of each queue that has one. Returns false if none has.
  bool RunNext();
  // Instant::Never() if no key waits.
  Instant NextDue() const;

 private:
  struct Entry {
    Entry(Registry& registry, const std::string& name, const Clock& clock, Reconcile function)
        : queue(registry, name, clock), reconcile(std::move(function)) {}

    WorkQueue queue;
    Reconcile reconcile;
  };

  Registry& registry_;
  const Clock& clock_;
  std::list<Entry> entries_;
};

}  // namespace snug::runtime
