#include "libs/runtime/controller.h"

#include <thread>

#include "libs/base/status.h"

namespace snug::runtime {
namespace {

// Workers mostly wait for the API server.
constexpr size_t kWorkers = 4;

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
      environment_{kSystemClock, service.options(), service.registry(),
                   source_,      queues_,           service.client(),
                   writer_} {}

void Controller::Hold(const Units& units) {
  bus::Partitions partitions;
  for (size_t partition = 0; partition < bus::kPartitionCount; ++partition) {
    partitions[partition] = units.contains(std::to_string(partition));
  }
  const bus::Partitions before = HeldPartitions();
  mirrors_.SetPartitions(partitions);
  hand_over_(before & ~partitions);
}

absl::Status Controller::Serve() {
  for (const Task& loop : queues_.WorkerLoops()) tasks_.insert(tasks_.end(), kWorkers, loop);
  AddTask([this](const std::stop_token& stop) {
    // The Lease outlasts the hand-over.
    const std::jthread membership(std::bind_front(&Membership::Run, &membership_));
    while (os::Sleep(absl::Hours(1), stop)) continue;
    hand_over_(HeldPartitions());
  });
  AddTask([this](const std::stop_token& stop) { mirrors_.Run(stop); });
  return service_.Serve(tasks_, [this] {
    SNUG_RETURN_IF_ERROR(membership_.Health());
    for (const auto& check : checks_) SNUG_RETURN_IF_ERROR(check());
    return mirrors_.InSync();
  });
}

}  // namespace snug::runtime
