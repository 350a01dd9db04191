#pragma once

#include <vector>

#include "libs/bus/mirrors.h"
#include "libs/kube/api_writer.h"
#include "libs/runtime/environment.h"
#include "libs/runtime/membership.h"

namespace snug::runtime {

// The frame of a service whose replicas divide the namespaces: it mirrors the partitions that this
// replica holds, runs reconcilers over queued keys, and lets them write only there.
class Controller {
 public:
  // Leaves a successor time to be in sync within 2 s.
  static constexpr absl::Duration kHandOverTime = absl::Milliseconds(1500);

  explicit Controller(Service& service);

  const Environment& environment() const { return environment_; }
  kube::Discovery& discovery() { return writer_.discovery(); }
  // Unpaced, and also for the namespaces that are being handed over.
  kube::Writer& hand_over_writer() { return hand_over_writer_; }
  bus::Partitions HeldPartitions() const { return mirrors_.partitions(); }

  // Only before Serve.
  void AddTask(Task task) { tasks_.push_back(std::move(task)); }
  void AddReadiness(std::function<absl::Status()> check) { checks_.push_back(std::move(check)); }
  // `hand_over` gets the partitions that this replica gives up or has lost, at shutdown too. Peers
  // wait for it, and so does the renewal of the Lease: it must return within kHandOverTime.
  void OnHandOver(std::function<void(bus::Partitions)> hand_over) {
    hand_over_ = std::move(hand_over);
  }
  // Returns at shutdown. Each queue has workers of its own, so a slow API holds up no other.
  absl::Status Serve();

 private:
  void Hold(const Units& units);

  Service& service_;
  bus::Mirrors mirrors_;
  Source source_;
  Queues queues_;
  std::vector<Task> tasks_;
  std::vector<std::function<absl::Status()>> checks_;
  std::function<void(bus::Partitions)> hand_over_ = [](bus::Partitions) {};
  Membership membership_;
  kube::ApiWriter writer_;
  kube::ApiWriter hand_over_writer_;
  const Environment environment_;
};

// As the service's flags say, and for any namespace.
kube::ApiWriter::Options WriterOptionsOf(const Service& service);

}  // namespace snug::runtime
