#include "libs/runtime/controller.h"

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

}  // namespace

Controller::Controller(Service& service)
    : service_(service),
      mirrors_(service.bus(), service.registry(), service.options().instance),
      queue_(service.registry()),
      membership_(service, AllPartitions(), [this](const Units& units) { Hold(units); }),
      writer_(service.client(), service.registry(),
              {.component = service.program(),
               .dry_run = service.options().dry_run,
               .writes_per_second = service.options().api_writes_per_second,
               .burst = service.options().api_burst,
               .owns = [this](const std::string& ns) {
                 return membership_.MayWrite(std::to_string(bus::PartitionOf(ns)));
               }}) {}

void Controller::Hold(const Units& units) {
  bus::Partitions partitions;
  for (size_t partition = 0; partition < bus::kPartitionCount; ++partition) {
    partitions[partition] = units.contains(std::to_string(partition));
  }
  mirrors_.SetPartitions(partitions);
  held_ = partitions.to_ullong();
}

absl::Status Controller::Serve(const Reconcile& reconcile, std::vector<Task> other_tasks) {
  std::vector<Task> tasks = std::move(other_tasks);
  tasks.emplace_back([this](const std::stop_token& stop) { membership_.Run(stop); });
  tasks.emplace_back([this](const std::stop_token& stop) { mirrors_.Run(stop); });
  tasks.insert(tasks.end(), kWorkers,
               [&](const std::stop_token& stop) { queue_.Work(reconcile, stop); });
  return service_.Serve(tasks, [this] {
    SNUG_RETURN_IF_ERROR(membership_.Health());
    return mirrors_.InSync();
  });
}

}  // namespace snug::runtime
