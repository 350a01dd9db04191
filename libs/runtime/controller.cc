#include "libs/runtime/controller.h"

#include <future>
#include <thread>

#include "libs/base/status.h"

namespace snug::runtime {
namespace {

Units AllPartitions() {
  Units units;
  for (size_t partition = 0; partition < bus::kPartitionCount; ++partition)
    units.insert(std::to_string(partition));
  return units;
}

kube::ApiWriter::Options FencedBy(std::function<bool(const std::string& unit)> holds,
                                  kube::ApiWriter::Options options) {
  options.owns = [holds = std::move(holds)](const std::string& ns) {
    return holds(std::to_string(bus::PartitionOf(ns)));
  };
  return options;
}

kube::ApiWriter::Options Unpaced(kube::ApiWriter::Options options) {
  options.burst = 100'000;
  return options;
}

}  // namespace

kube::ApiWriter::Options WriterOptionsOf(const Service& service) {
  return {.component = service.program(),
          .dry_run = service.options().dry_run,
          .keep_history = service.options().keep_history,
          .writes_per_second = service.options().api_writes_per_second,
          .burst = service.options().api_burst,
          .owns = [](const std::string&) { return true; }};
}

Controller::Controller(Service& service)
    : service_(service),
      clock_(kSystemClock, service.client(), {service.options().ns, Leases(service).own_name()}),
      mirrors_(service.bus(), service.registry(), service.options().instance,
               service.options().IgnoredKinds(),
               std::bind_front(&Options::IsVisible, &service.options())),
      source_(mirrors_),
      queues_(service.registry(), kSystemClock),
      membership_(service, AllPartitions(), [this](const Units& units) { Hold(units); }),
      writer_(
          service.client(), service.registry(),
          FencedBy(std::bind_front(&Membership::MayWrite, &membership_), WriterOptionsOf(service))),
      hand_over_writer_(service.client(), service.registry(),
                        FencedBy(std::bind_front(&Membership::MayHandOver, &membership_),
                                 Unpaced(WriterOptionsOf(service)))),
      environment_{clock_,  service.options(), service.registry(),
                   source_, queues_,           service.client(),
                   writer_} {}

void Controller::Hold(const Units& units) {
  bus::Partitions partitions;
  for (size_t partition = 0; partition < bus::kPartitionCount; ++partition) {
    partitions[partition] = units.contains(std::to_string(partition));
  }
  const bus::Partitions before = HeldPartitions();
  mirrors_.SetPartitions(partitions);
  GiveUp(before & ~partitions, [this] { membership_.Renew({}); });
}

void Controller::GiveUp(bus::Partitions partitions, const std::function<void()>& meanwhile) {
  if (!hand_over_ || partitions.none()) return;
  // Decided once: a Lease that lapses under the load of the hand-over may well be renewed.
  bool may_write = false;
  for (size_t partition = 0; partition < bus::kPartitionCount; ++partition)
    may_write |= partitions[partition] && membership_.MayHandOver(std::to_string(partition));
  const std::stop_source lost;
  if (!may_write) lost.request_stop();
  const std::future<void> done = std::async(std::launch::async, [&] {
    const MutexLock lock(handing_over_);
    hand_over_(partitions, lost.get_token());
  });
  while (done.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) meanwhile();
}

absl::Status Controller::Serve() {
  for (const Task& loop : queues_.WorkerLoops())
    tasks_.insert(tasks_.end(), kWorkersPerQueue, loop);
  AddTask([this](const std::stop_token& stop) {
    // The Lease outlasts the hand-over.
    const std::jthread membership(std::bind_front(&Membership::Run, &membership_));
    while (os::Sleep(absl::Hours(1), stop)) continue;
    GiveUp(HeldPartitions(), [] {});
  });
  AddTask([this](const std::stop_token& stop) {
    // No reconciler acts before it has objects, and so none by an unchecked clock.
    if (clock_.AwaitFirstCheck(stop)) mirrors_.Run(stop);
  });
  AddTask(std::bind_front(&ClusterClock::Run, &clock_));
  return service_.Serve(tasks_, [this] {
    SNUG_RETURN_IF_ERROR(membership_.Health());
    for (const auto& check : checks_) SNUG_RETURN_IF_ERROR(check());
    return mirrors_.InSync();
  });
}

}  // namespace snug::runtime
