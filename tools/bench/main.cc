#include <iostream>

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "libs/base/status.h"
#include "libs/os/stop_signal.h"
#include "libs/runtime/flags.h"
#include "tools/bench/feed.h"
#include "tools/bench/run.h"

namespace snug::bench {
namespace {

constexpr const char* kProgram = "snug-bench";

void AddFlags(runtime::Flags& flags, Plan& plan) {
  flags.Add("--pods", plan.fleet.pods, kReplicas, 1'000'000, "Five for each Deployment and VPA");
  flags.Add("--namespaces", plan.fleet.namespaces, 1, 100'000, "Namespaces that hold them");
  flags.Add("--peer-dir", plan.peer_dir,
            "Holds upstream VPA's recommender, updater and admission-controller");
  flags.Add("--services-dir", plan.services_dir, "Holds another build of Snug's services");
  flags.Add("--generated", plan.generated,
            "Put the objects on the bus and not into the API server; measures only rest");
  flags.Add("--usage-interval", plan.interval, "Time between samples; each phase lasts a few");
  flags.Add("--churn", plan.churn_per_second, 1, 1000, "Pods replaced each second");
  flags.Add("--samples", plan.samples, 1, 10'000, "Of each kind of reaction");
}

absl::Status Check(const Plan& plan) {
  if (plan.fleet.pods % kReplicas != 0) return Invalid("--pods must be a multiple of ", kReplicas);
  if (plan.peer_dir.empty()) return absl::OkStatus();
  if (plan.generated) return Invalid("--generated has nothing for a peer to read");
  return CheckPeerDir(plan.peer_dir);
}

class Benchmark {
 public:
  Benchmark(const Plan& plan, std::string json_file, std::stop_token stop)
      : plan_(plan), json_file_(std::move(json_file)), stop_(std::move(stop)) {}

  absl::Status Run() {
    SNUG_RETURN_IF_ERROR(Check(plan_));
    SNUG_RETURN_IF_ERROR(Save());
    if (!plan_.peer_dir.empty()) SNUG_RETURN_IF_ERROR(Measure("VPA", Peer, peer_));
    SNUG_RETURN_IF_ERROR(Measure("Snug", Snug, snug_));
    std::cout << AsTables(snug_, peer_);
    return Save();
  }

 private:
  // Each system under test gets a new sandbox, so that neither sees what the other wrote.
  absl::Status Measure(const std::string& name, absl::StatusOr<SystemUnderTest> (*make)(Testbed&),
                       Figures& figures) {
    SNUG_ASSIGN_OR_RETURN(os::TemporaryFolder folder, os::TemporaryFolder::Create(kProgram));
    const auto progress = [&](const std::string& phase, const Figures& so_far) {
      std::cerr << absl::FormatTime("%T ", absl::Now(), absl::LocalTimeZone()) << name << ": "
                << phase << '\n';
      figures = so_far;
      Save().IgnoreError();  // The last save reports it.
    };
    const absl::Status status = [&]() -> absl::Status {
      progress("starting a sandbox in " + folder.path().string(), {});
      Testbed testbed(plan_, folder.path(), stop_);
      SNUG_RETURN_IF_ERROR(testbed.Up());
      SNUG_ASSIGN_OR_RETURN(SystemUnderTest system, make(testbed));
      SNUG_ASSIGN_OR_RETURN(figures, bench::Run(testbed, std::move(system), progress));
      return absl::OkStatus();
    }();
    if (status.ok()) return status;
    if (stop_.stop_requested()) return absl::CancelledError("interrupted");
    return Annotate(status, absl::StrCat(name, " (logs in ", folder.Release().string(), ")"));
  }

  absl::Status Save() const {
    if (json_file_.empty()) return absl::OkStatus();
    return Annotate(os::WriteFile(json_file_, AsJson(plan_, snug_, peer_)), "--json");
  }

  const Plan& plan_;
  const std::string json_file_;
  const std::stop_token stop_;
  Figures snug_;
  Figures peer_;
};

int Main(int argc, const char* const* argv) {
  if (argc > 1 && absl::string_view(argv[1]) == "feed") return Feed(argc - 1, argv + 1);
  const os::StopSignal signal;
  runtime::Flags flags(kProgram,
                       "Measures Snug, and upstream VPA if given, on the same objects and usage.");
  Plan plan;
  AddFlags(flags, plan);
  std::string json_file;
  flags.Add("--json", json_file, "Also write all figures to this file, after each phase");
  if (const std::optional<int> exit_code = flags.Parse(argc, argv)) return *exit_code;
  const absl::Status status = Benchmark(plan, json_file, signal.token()).Run();
  return status.ok() ? 0 : runtime::Fail(kProgram, status);
}

}  // namespace
}  // namespace snug::bench

int main(int argc, char** argv) { return snug::bench::Main(argc, argv); }
