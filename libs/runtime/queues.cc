#include "libs/runtime/queues.h"

#include <algorithm>

namespace snug::runtime {

WorkQueue& Queues::Add(const std::string& name, Reconcile reconcile) {
  return entries_.emplace_back(registry_, name, clock_, std::move(reconcile)).queue;
}

void Queues::Wrap(const std::function<Reconcile(Reconcile)>& wrap) {
  for (Entry& entry : entries_) entry.reconcile = wrap(std::move(entry.reconcile));
}

std::vector<std::function<void(const std::stop_token&)>> Queues::WorkerLoops() {
  std::vector<std::function<void(const std::stop_token&)>> loops;
  loops.reserve(entries_.size());
  for (Entry& entry : entries_) {
    loops.emplace_back(
        [&entry](const std::stop_token& stop) { entry.queue.Work(entry.reconcile, stop); });
  }
  return loops;
}

bool Queues::RunNext() {
  bool ran = false;
  for (Entry& entry : entries_) ran = entry.queue.RunNext(entry.reconcile) || ran;
  return ran;
}

Instant Queues::NextDue() const {
  Instant next = Instant::Never();
  for (const Entry& entry : entries_) next = std::min(next, entry.queue.NextDue());
  return next;
}

}  // namespace snug::runtime
