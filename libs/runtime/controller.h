#pragma once

#include <vector>

#include "libs/bus/mirrors.h"
#include "libs/kube/api_writer.h"
#include "libs/runtime/cluster_clock.h"
#include "libs/runtime/environment.h"
#include "libs/runtime/membership.h"

namespace snug::runtime {

// The frame of a service whose replicas divide the namespaces: it mirrors the partitions that this
// replica holds, runs reconcilers over queued keys, and lets them write only there.
class Controller {
 public:
  // How long a hand-over may go on without progress.
  static constexpr absl::Duration kHandOverTime = absl::Seconds(10);

  using HandOver = std::function<void(bus::Partitions, const std::stop_token& lost)>;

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
  // wait for it, and the Lease is renewed meanwhile. `lost` is set if it may not write.
  void OnHandOver(HandOver hand_over) { hand_over_ = std::move(hand_over); }
  // Returns at shutdown. Each queue has workers of its own, so a slow API holds up no other.
  absl::Status Serve();

 private:
  void Hold(const Units& units);
  void GiveUp(bus::Partitions partitions, const std::function<void()>& meanwhile);

  Service& service_;
  ClusterClock clock_;
  bus::Mirrors mirrors_;
  Source source_;
  Queues queues_;
  std::vector<Task> tasks_;
  std::vector<std::function<absl::Status()>> checks_;
  HandOver hand_over_;
  // Keeps a partition from going to a peer while a shutdown is still handing it over.
  Mutex handing_over_;
  Membership membership_;
  kube::ApiWriter writer_;
  kube::ApiWriter hand_over_writer_;
  const Environment environment_;
};

// As the service's flags say, and for any namespace.
kube::ApiWriter::Options WriterOptionsOf(const Service& service);

}  // namespace snug::runtime
