#pragma once

#include <atomic>

#include "libs/bus/mirrors.h"
#include "libs/kube/writer.h"
#include "libs/runtime/membership.h"
#include "libs/runtime/work_queue.h"

namespace snug::runtime {

// The frame of a service whose replicas divide the namespaces: it mirrors the partitions that this
// replica holds, runs a reconciler over queued keys, and lets it write only there.
class Controller {
 public:
  explicit Controller(Service& service);

  bus::Mirrors& mirrors() { return mirrors_; }
  WorkQueue& queue() { return queue_; }
  kube::Writer& writer() { return writer_; }

  bus::Partitions HeldPartitions() const { return held_.load(); }

  // Returns at shutdown.
  absl::Status Serve(const Reconcile& reconcile, std::vector<Task> other_tasks = {});

 private:
  void Hold(const Units& units);

  Service& service_;
  bus::Mirrors mirrors_;
  WorkQueue queue_;
  Membership membership_;
  kube::Writer writer_;
  std::atomic<uint64_t> held_ = 0;
};

}  // namespace snug::runtime
