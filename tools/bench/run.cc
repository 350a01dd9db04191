#include "tools/bench/run.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "libs/kube/wire.h"
#include "services/watcher/projections.h"
#include "tools/bench/admissions.h"
#include "tools/bench/meters.h"
#include "tools/bench/reactions.h"
#include "tools/sandbox/scrape.h"

namespace snug::bench {
namespace {

// In usage intervals.
constexpr int kWarmUp = 3;
constexpr int kWindow = 2;

constexpr int kColdStarts = 5;

// In pages of 500, as both system under tests list.
absl::Status List(const Testbed& testbed, const kube::Reflector::Source& source,
                  absl::FunctionRef<void(const kube::Object&)> on_item) {
  kube::ListPage page;
  do {
    SNUG_ASSIGN_OR_RETURN(
        const http::Response response,
        testbed.Send({.path = absl::StrCat(source.kind.Path(), "?limit=", source.page_size,
                                           "&continue=", http::Escape(page.continue_token)),
                      .prefer_protobuf = source.prefer_protobuf}));
    SNUG_ASSIGN_OR_RETURN(
        page, kube::ReadListPage(kube::EncodingOf(response.content_type), response.body, on_item));
  } while (!page.continue_token.empty());
  return absl::OkStatus();
}

absl::Status LoadFleet(Testbed& testbed, Figures& figures) {
  const Fleet& fleet = testbed.plan().fleet;
  std::vector<Workload> workloads;
  workloads.reserve(static_cast<size_t>(fleet.workloads()));
  for (int64_t index = 0; index < fleet.workloads(); ++index)
    workloads.push_back(fleet.WorkloadAt(index));
  if (testbed.plan().generated) {
    for (const Workload& workload : workloads) {
      for (int64_t serial = 0; serial < workload.replicas; ++serial)
        testbed.CountAsRunning(workload.PodKey(serial));
    }
    return absl::OkStatus();
  }
  SNUG_RETURN_IF_ERROR(testbed.Load(workloads));
  SNUG_ASSIGN_OR_RETURN(const http::Response stored,
                        testbed.Send({.path = apis::kPod.Path(workloads.front().PodKey(0))}));
  nlohmann::json pod = nlohmann::json::parse(stored.body);
  figures["pod_bytes"] = static_cast<double>(pod.dump().size());
  pod["metadata"].erase("managedFields");
  figures["pod_without_managed_fields_bytes"] = static_cast<double>(pod.dump().size());
  return absl::OkStatus();
}

absl::Status AwaitAdvice(const Testbed& testbed) {
  const auto all_advised = [&]() -> absl::StatusOr<bool> {
    bool all = true;
    SNUG_RETURN_IF_ERROR(
        List(testbed, {.kind = apis::kVerticalPodAutoscaler}, [&](const kube::Object& vpa) {
          all = all &&
                !vpa.json["status"]["recommendation"]["containerRecommendations"].Items().empty();
        }));
    return all;
  };
  return testbed.Await("advice in every VPA", testbed.plan().interval / 6, all_advised);
}

// Adds to a figure, and to one of its parts.
void Add(Figures& figures, const std::string& name, const std::string& part, double value) {
  figures[name] += value;
  figures[absl::StrCat(name, "/", part)] += value;
}

absl::Status MeasureWindow(const Testbed& testbed, const SystemUnderTest& system,
                           const std::string& phase, Figures& figures) {
  const absl::Duration window = kWindow * testbed.plan().interval;
  AuditLog audit(testbed.sandbox().dir());
  SNUG_RETURN_IF_ERROR(audit.ReadNew().status());
  std::map<std::string, absl::Duration> before;
  for (const sandbox::Process& process : system.processes) {
    SNUG_ASSIGN_OR_RETURN(before[process.name], CpuTimeOf(process));
  }
  SNUG_RETURN_IF_ERROR(testbed.Sleep(window));
  for (const sandbox::Process& process : system.processes) {
    SNUG_ASSIGN_OR_RETURN(const absl::Duration after, CpuTimeOf(process));
    Add(figures, phase + "_millicores", process.name,
        1000 * absl::FDivDuration(after - before.at(process.name), window));
  }
  if (testbed.plan().generated) return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(const std::vector<Write> writes, audit.ReadNew());
  const std::string rate = phase + "_writes_per_minute";
  figures[rate] = 0;
  for (const Write& write : writes)
    Add(figures, rate, write.resource, 1 / absl::ToDoubleMinutes(window));
  return absl::OkStatus();
}

absl::Status MeasureMemory(const SystemUnderTest& system, const std::string& prefix,
                           Figures& figures) {
  for (const sandbox::Process& process : system.processes) {
    SNUG_ASSIGN_OR_RETURN(const Memory memory, MemoryOf(process));
    Add(figures, prefix + "pss_mib", process.name, memory.pss_mib);
    Add(figures, prefix + "rss_mib", process.name, memory.rss_mib);
  }
  return absl::OkStatus();
}

// Shows that the figures are those of a Snug that does the whole job.
absl::Status CountWork(const Testbed& testbed, Figures& figures) {
  SNUG_ASSIGN_OR_RETURN(const sandbox::Process recommender,
                        testbed.sandbox().processes().Find("recommender-0"));
  SNUG_ASSIGN_OR_RETURN(const std::string metrics, sandbox::Scrape({recommender}));
  SNUG_ASSIGN_OR_RETURN(figures["histories"], sandbox::SumOf(metrics, "snug_histories"));
  SNUG_ASSIGN_OR_RETURN(figures["usage_samples"],
                        sandbox::SumOf(metrics, "snug_usage_samples_total"));
  return absl::OkStatus();
}

// The bare client lists the watcher's kinds one after another, and keeps nothing.
absl::Status MeasureColdStart(const Testbed& testbed, SystemUnderTest& snug, Figures& figures) {
  Registry unused;
  std::vector<absl::Duration> lists;
  std::vector<absl::Duration> starts;
  for (int run = 0; run < kColdStarts; ++run) {
    SNUG_RETURN_IF_ERROR(sandbox::Stop(snug.processes));
    const Instant started = Instant::Now();
    for (const watcher::Projection& each : watcher::Projections(unused, nullptr)) {
      if (!each.project) continue;
      const absl::Status listed = List(testbed, each.source, [](const auto&) {});
      if (!absl::IsNotFound(listed)) SNUG_RETURN_IF_ERROR(listed);
    }
    lists.push_back(Instant::Now() - started);
    SNUG_ASSIGN_OR_RETURN(starts.emplace_back(), Start(testbed, snug));
    for (const sandbox::Process& process : snug.processes) {
      SNUG_ASSIGN_OR_RETURN(const absl::Duration used, CpuTimeOf(process));
      Add(figures, "cold_start_cpu_ms", process.name,
          absl::ToDoubleMilliseconds(used) / kColdStarts);
    }
  }
  figures["bare_list_ms"] = PercentileInMillis(lists, 50);
  figures["cold_start_ms"] = PercentileInMillis(starts, 50);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Figures> Run(Testbed& testbed, SystemUnderTest system, const Progress& progress) {
  const Plan& plan = testbed.plan();
  Figures figures;
  progress("loading", figures);
  SNUG_RETURN_IF_ERROR(LoadFleet(testbed, figures));
  SNUG_ASSIGN_OR_RETURN(const std::vector<std::string> reviews,
                        plan.generated ? std::vector<std::string>() : MakeReviews(testbed));

  progress("warming up", figures);
  SNUG_RETURN_IF_ERROR(Start(testbed, system).status());
  SNUG_RETURN_IF_ERROR(testbed.Sleep(kWarmUp * plan.interval));
  SNUG_RETURN_IF_ERROR(AwaitAdvice(testbed));

  progress("at rest", figures);
  SNUG_RETURN_IF_ERROR(MeasureWindow(testbed, system, "rest", figures));
  SNUG_RETURN_IF_ERROR(MeasureMemory(system, "", figures));
  if (system.is_snug) SNUG_RETURN_IF_ERROR(CountWork(testbed, figures));
  if (plan.generated) return figures;

  progress("under churn", figures);
  Churn churn(testbed);
  SNUG_ASSIGN_OR_RETURN(figures["churn_pods_per_second"], churn.During([&] {
    return MeasureWindow(testbed, system, "churn", figures);
  }));
  SNUG_RETURN_IF_ERROR(MeasureMemory(system, "churn_", figures));

  progress("admissions", figures);
  SNUG_RETURN_IF_ERROR(MeasureAdmissions(testbed, system, reviews, figures));
  progress("reactions", figures);
  SNUG_RETURN_IF_ERROR(MeasureReactions(testbed, system, churn, figures));
  if (!system.is_snug) return figures;

  progress("cold starts", figures);
  SNUG_RETURN_IF_ERROR(MeasureColdStart(testbed, system, figures));
  return figures;
}

}  // namespace snug::bench
