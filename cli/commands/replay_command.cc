#include <filesystem>
#include <iostream>

#include <absl/time/clock.h>

#include "cli/cluster/names.h"
#include "cli/commands/commands.h"
#include "cli/replay/gzip_file.h"
#include "cli/replay/replay.h"
#include "cli/replay/replay_report.h"
#include "cli/replay/trace.h"
#include "libs/base/status.h"
#include "libs/promql/past_usage.h"
#include "libs/promql/pod_names.h"

namespace snug::cli {
namespace {

struct Options {
  forecast::Settings settings;
  std::string trace;
  std::string recommendations;
  promql::Client::Options prometheus;
  promql::Workload workload{.ns = "default"};
  int64_t days = 14;

  void AddTo(runtime::Flags& flags);
};

void Options::AddTo(runtime::Flags& flags) {
  flags.Add("--trace", trace, "CSV, plain or gzip: series,timestamp,cpu_cores,memory_bytes");
  flags.Add("--recommendations", recommendations,
            "Write each hour's target, and each change in between, to this file as a trace");
  flags.Add("--model", "snug|vpa", "snug", "Whose targets to write",
            [this](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(settings.model, forecast::ParseModel(text));
              return absl::OkStatus();
            });
  flags.Add("--profile", "safe|balanced|lean", "balanced", "As the annotation snug.dev/profile",
            [this](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(settings.profile, forecast::ParseProfile(text));
              return absl::OkStatus();
            });
  flags.Add("--steady", settings.steady, "Advise as for pods that only a restart can change");
  flags.Add("--workload", "KIND/NAME", "", "Whose history to read from Prometheus",
            [this](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(const Name name, ParseName(text));
              workload.kind = name.kind;
              workload.name = name.name;
              return absl::OkStatus();
            });
  flags.Add("-n,--namespace", workload.ns, "The workload's namespace");
  flags.Add("--days", days, 1, 365, "How much of its history to read");
  prometheus.AddTo(flags, "Replay a workload's history from here, in place of a trace");
}

absl::StatusOr<forecast::Recording> ReadFromPrometheus(const Options& options) {
  constexpr absl::Duration kPause = absl::Milliseconds(20);
  const promql::Workload& workload = options.workload;
  if (workload.name.empty()) return Invalid("--prometheus-url needs --workload KIND/NAME");
  SNUG_ASSIGN_OR_RETURN(const auto client, promql::Client::Create(options.prometheus));
  const absl::Time now = absl::Now();
  SNUG_ASSIGN_OR_RETURN(forecast::Recording usage,
                        promql::PastUsage(*client, promql::PastUsage::kStep, kPause)
                            .ReadAll(workload, {}, now - absl::Hours(24 * options.days), now));
  for (auto& [name, samples] : usage)
    std::erase_if(samples, [](const forecast::Sample& each) { return !each.cores || !each.bytes; });
  std::erase_if(usage, [](const auto& series) { return series.second.empty(); });
  if (!usage.empty()) return usage;
  return absl::NotFoundError(absl::StrCat("Prometheus has no cAdvisor metrics in namespace ",
                                          workload.ns, " for pods named ",
                                          promql::PodNamePattern(workload.kind, workload.name)));
}

absl::StatusOr<forecast::Recording> ReadUsage(const Options& options) {
  if (options.trace.empty() == options.prometheus.url.empty())
    return Invalid("give either --trace or --prometheus-url (see --help)");
  if (options.trace.empty()) return ReadFromPrometheus(options);
  if (!options.workload.name.empty()) return Invalid("--workload needs --prometheus-url");
  if (std::error_code absent;
      std::filesystem::equivalent(options.trace, options.recommendations, absent))
    return Invalid("--recommendations would overwrite the trace");
  SNUG_ASSIGN_OR_RETURN(std::string text, ReadMaybeGzipped(options.trace, kLargestTrace));
  return Annotate(ParseTrace(std::move(text)), options.trace);
}

absl::Status Run(const Options& options) {
  SNUG_ASSIGN_OR_RETURN(const forecast::Recording usage, ReadUsage(options));
  const auto replay = [&](forecast::Model model) -> absl::StatusOr<Score> {
    forecast::Settings settings = options.settings;
    settings.model = model;
    const forecast::Recording targets = Replay(usage, settings);
    if (model == options.settings.model && !options.recommendations.empty()) {
      SNUG_RETURN_IF_ERROR(WriteMaybeGzipped(options.recommendations,
                                             [&](Write write) { WriteTrace(targets, write); }));
    }
    return ScoreOf(usage, targets);
  };
  SNUG_ASSIGN_OR_RETURN(const Score snug, replay(forecast::Model::kSnug));
  SNUG_ASSIGN_OR_RETURN(const Score vpa, replay(forecast::Model::kVpa));
  std::cout << ReplayReport(usage, snug, vpa);
  return absl::OkStatus();
}

}  // namespace

Action DefineReplay(runtime::Flags& flags, Session&) {
  const auto options = std::make_shared<Options>();
  options->AddTo(flags);
  return [options]() -> absl::StatusOr<Exit> {
    SNUG_RETURN_IF_ERROR(Run(*options));
    return Exit::kDone;
  };
}

}  // namespace snug::cli
