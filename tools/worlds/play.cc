#include "tools/worlds/play.h"

#include <array>
#include <set>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "libs/apis/vpa.h"
#include "tools/worlds/generator.h"

namespace snug::worlds {
namespace {

using simulation::Happening;
using simulation::Policy;
using simulation::Scenario;

std::string Clock(const Scenario& world, absl::Time time) {
  const int64_t seconds = absl::ToInt64Seconds(time - world.start);
  return absl::StrFormat("day %d %02d:%02d:%02d", seconds / 86400, seconds / 3600 % 24,
                         seconds / 60 % 60, seconds % 60);
}

std::string SizesOf(const v1::Pod& pod) {
  return absl::StrJoin(pod.containers(), "; ", [](std::string* out, const v1::Container& each) {
    absl::StrAppend(out, each.name(), ": ", Describe(each.resources()));
  });
}

std::string UseOf(const simulation::Pod& pod) {
  return absl::StrJoin(pod.containers, ", ",
                       [](std::string* out, const simulation::Container& each) {
                         absl::StrAppend(out, each.use.cpu, "m/", each.use.memory >> 20, "Mi");
                       });
}

std::string LineOf(const Happening& happening) {
  using Kind = Happening::Kind;
  constexpr std::array kVerbs{"is created",     "is refused",        "scales",
                              "is resized",     "cannot be resized", "is stuck in a resize",
                              "is evicted",     "is drained",        "is OOM-killed",
                              "fails to start", "has an Event",      "keeps Snug writing",
                              "is added",       "is removed",        "is replaced by its owner"};
  const char* verb = kVerbs.at(static_cast<size_t>(happening.kind));
  if (happening.workload == nullptr) return absl::StrCat("node ", happening.detail, " ", verb);
  if (happening.pod == nullptr) return absl::StrCat("it ", verb, " ", happening.detail);
  const simulation::Pod& pod = *happening.pod;
  std::string line = absl::StrCat(pod.name(), " ", verb);
  if (happening.kind != Kind::kEvent) absl::StrAppend(&line, " (", SizesOf(pod.object), ")");
  if (happening.kind != Kind::kEvent && pod.node != nullptr)
    absl::StrAppend(&line, " on ", pod.object.node_name(), ", using ", UseOf(pod));
  return happening.detail.empty() ? line : absl::StrCat(line, ": ", happening.detail);
}

std::string Introduce(const Scenario& world, size_t index) {
  const simulation::Workload& workload = world.workloads.at(index);
  const v1::SizingPolicy& vpa = world.vpas.at(index);
  std::string text = absl::StrCat(
      "  It has ", workload.object.replicas(), " of ", SizesOf(workload.pod_template), ", in mode ",
      apis::VpaModeName(vpa.mode()), workload.hpa ? ", with an HPA" : "", ".\n");
  for (const simulation::Pool& pool : world.pools) {
    absl::StrAppend(&text, "  Pool ", pool.name,
                    pool.min_nodes == pool.max_nodes
                        ? absl::StrCat(" has ", pool.min_nodes, " nodes.\n")
                        : " can grow.\n");
  }
  for (const v1::ResourceQuota& quota : world.resource_quotas)
    absl::StrAppend(&text, "  The quota of ", quota.meta().namespace_(), " is ",
                    Describe(quota.hard()), ".\n");
  constexpr std::array kParts{"Snug", "The webhook", "The watcher"};
  for (const simulation::Outage& outage : world.outages) {
    absl::StrAppend(&text, "  ", kParts.at(static_cast<size_t>(outage.of)), " is down from ",
                    Clock(world, outage.from), " to ", Clock(world, outage.until), ".\n");
  }
  return text;
}

}  // namespace

Played Play(const Scenario& world, Policy policy) {
  Checker checker(world);
  const simulation::Outcome snug =
      Simulate(world, policy,
               {.on_happening = std::bind_front(&Checker::OnHappening, &checker),
                .on_minute = std::bind_front(&Checker::OnMinute, &checker)});
  const simulation::Outcome unchanged = Simulate(world, Policy::kUnchanged);
  checker.Compare(snug, unchanged);
  return {checker.violations(), checker.side_effects(), snug.totals, unchanged.totals};
}

std::vector<std::string> TimelineOf(const Scenario& world, Policy policy,
                                    const std::string& workload, simulation::Seconds until) {
  std::vector<std::string> lines;
  std::set<std::string> told;
  const auto note = [&](const simulation::World& at, const Happening& happening) {
    // Snug repeats a Warning each hour.
    if (happening.kind == Happening::Kind::kEvent && !told.insert(happening.detail).second) return;
    if ((until == 0 || at.now() <= until) &&
        (happening.workload == nullptr || happening.workload->workload().Name() == workload))
      lines.push_back(
          absl::StrCat(Clock(world, absl::FromUnixSeconds(at.now())), "  ", LineOf(happening)));
  };
  Simulate(world, policy, {.on_happening = note});
  return lines;
}

std::string Explain(uint64_t seed, const Violation& violation, size_t lines) {
  const Scenario world = MakeWorld(seed);
  std::string text = absl::StrCat("seed ", seed, ": ", violation.rule, ": ", violation.workload,
                                  ": ", violation.what, "\n");
  if (lines == 0) return text;
  const auto workload =
      std::ranges::find(world.workloads, violation.workload, &simulation::Workload::Name);
  text += Introduce(world, static_cast<size_t>(workload - world.workloads.begin()));
  const auto append = [&](Policy policy, const char* title) {
    const std::vector<std::string> all =
        TimelineOf(world, policy, violation.workload, violation.at);
    const size_t first = all.size() - std::min(lines, all.size());
    absl::StrAppend(&text, "  ", title,
                    first > 0 ? absl::StrCat(", after ", first, " more lines") : "", ":\n");
    for (size_t i = first; i < all.size(); ++i) absl::StrAppend(&text, "    ", all[i], "\n");
  };
  append(Policy::kSnug, "With Snug");
  // Only a comparison concerns the whole run.
  if (violation.at == 0) append(Policy::kUnchanged, "Without Snug");
  return text;
}

}  // namespace snug::worlds
