#include "tools/bench/feed.h"

#include <algorithm>
#include <list>

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "libs/bus/publisher.h"
#include "services/watcher/node_counter.h"
#include "services/watcher/projections.h"
#include "services/watcher/usage_poller.h"
#include "tools/bench/stored.h"

namespace snug::bench {
namespace {

absl::StatusOr<std::map<std::string, kube::Reflector::Objects>> Project(
    const Fleet& fleet, const std::vector<watcher::Projection>& projections) {
  std::map<std::string, kube::Reflector::Objects> by_kind;
  const auto project = [&](const apis::Kind& kind, const nlohmann::json& object) -> absl::Status {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument document, JsonDocument::Parse(object.dump()));
    const Json metadata = document["metadata"];
    const ObjectKey key{.ns = metadata["namespace"].String(), .name = metadata["name"].String()};
    const auto projection =
        std::ranges::find(projections, kind.name,
                          [](const watcher::Projection& each) { return each.source.kind.name; });
    SNUG_ASSIGN_OR_RETURN(by_kind[kind.Id()][key],
                          projection->project({.key = key, .json = document.root()}));
    return absl::OkStatus();
  };
  absl::Status status;
  ForEachStoredObject(fleet, absl::Now(),
                      [&](const apis::Kind& kind, const nlohmann::json& object) {
                        status.Update(project(kind, object));
                      });
  SNUG_RETURN_IF_ERROR(status);
  return by_kind;
}

absl::Status Serve(runtime::Service& service, const Fleet& fleet, absl::Duration usage_interval) {
  const auto projections = watcher::Projections(service.registry(), [](const v1::Pod&) {});
  SNUG_ASSIGN_OR_RETURN(auto by_kind, Project(fleet, projections));
  watcher::UsagePoller poller(service, kSystemClock, {.interval = usage_interval});
  std::vector<runtime::Task> tasks = {std::bind_front(&watcher::UsagePoller::Run, &poller)};
  std::list<bus::Publisher> publishers;
  const auto publisher_of = [&](const std::string& kind) -> bus::Publisher& {
    bus::Publisher& publisher = publishers.emplace_back(
        service.bus(), service.registry(), bus::KindSubjects{service.options().instance, kind},
        [](const std::stop_token&) {
          return static_cast<uint64_t>(absl::ToUnixMillis(absl::Now()));
        });
    tasks.emplace_back(std::bind_front(&bus::Publisher::Run, &publisher));
    return publisher;
  };
  watcher::NodeCounter(publisher_of(apis::kNodeUsage.Id())).Replace(by_kind[apis::kPod.Id()]);
  for (const watcher::Projection& projection : projections) {
    const std::string kind = projection.source.kind.Id();
    publisher_of(kind).Replace(std::move(by_kind[kind]));
  }
  return service.Serve(tasks, [&] {
    return std::ranges::all_of(publishers, &bus::Publisher::IsAnnounced)
               ? absl::OkStatus()
               : absl::UnavailableError("publishing");
  });
}

}  // namespace

int Feed(int argc, const char* const* argv) {
  runtime::Service service("watcher", "A part of the benchmark, started by --generated.", 9810);
  Fleet fleet;
  absl::Duration usage_interval = absl::Minutes(1);
  service.flags().Add("--pods", fleet.pods, kReplicas, 1'000'000, "Pods to generate");
  service.flags().Add("--namespaces", fleet.namespaces, 1, 100'000, "Namespaces that hold them");
  service.flags().Add("--usage-interval", usage_interval, "Time between polls for usage");
  return service.Main(argc, argv, [&] { return Serve(service, fleet, usage_interval); });
}

}  // namespace snug::bench
