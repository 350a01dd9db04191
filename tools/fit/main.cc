#include <iostream>
#include <limits>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "cli/replay/gzip_file.h"
#include "cli/replay/trace.h"
#include "libs/base/status.h"
#include "libs/runtime/flags.h"
#include "tools/fit/constants.h"
#include "tools/fit/search.h"
#include "tools/fit/sources.h"

namespace snug::fit {
namespace {

struct Options {
  std::vector<std::string> sources;
  Half half = Half::kFitted;
  forecast::Settings settings;
  forecast::Tuning tuning = forecast::kFittedTuning;
  std::vector<std::string> vary;
  int64_t trials = 100;
  double most_risk = 0.95;
  double most_changes = 16;

  void AddTo(runtime::Flags& flags);
};

void Options::AddTo(runtime::Flags& flags) {
  flags.AddRest("SOURCE", sources, "NAME=TRACE[,TRACE...], with traces as for kubectl snug replay");
  flags.Add("--half", "fitted|held-out|both", "fitted", "Which series of each source to use",
            [this](const std::string& text) -> absl::Status {
              const std::map<std::string, Half> halves = {
                  {"fitted", Half::kFitted}, {"held-out", Half::kHeldOut}, {"both", Half::kBoth}};
              if (!halves.contains(text)) return Invalid("it is not fitted, held-out or both");
              half = halves.at(text);
              return absl::OkStatus();
            });
  flags.Add("--set", "NAME=VALUE,...", "", "Start from these values, in place of Snug's",
            [this](const std::string& text) -> absl::Status {
              for (const absl::string_view each : absl::StrSplit(text, ','))
                SNUG_RETURN_IF_ERROR(SetConstant(tuning, each));
              return absl::OkStatus();
            });
  flags.Add("--vary", "NAME,...", "", "The constants to fit; without any, it only scores",
            [this](const std::string& text) -> absl::Status {
              for (const absl::string_view each : absl::StrSplit(text, ',')) {
                SNUG_RETURN_IF_ERROR(FindConstant(tuning, each).status());
                vary.emplace_back(each);
              }
              return absl::OkStatus();
            });
  flags.Add("--trials", trials, 1, 1'000'000, "The most replays that the search may take");
  flags.Add("--most-risk", most_risk, 0.01, 100, "Shortfall and overruns to aim at, times VPA's");
  flags.Add("--most-changes", most_changes, 0.01, 1000, "The mean changes a day to aim at");
  flags.Add("--profile", "safe|balanced|lean", "balanced", "As the annotation snug.dev/profile",
            [this](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(settings.profile, forecast::ParseProfile(text));
              return absl::OkStatus();
            });
  flags.Add("--steady", settings.steady, "Score the advice for pods that must restart");
}

absl::StatusOr<Source> ReadSource(const std::string& argument, Half half) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(argument, absl::MaxSplits('=', 1));
  if (parts.second.empty()) return Invalid("\"", argument, "\" is not NAME=TRACE[,TRACE...]");
  const std::vector<std::string> paths = absl::StrSplit(parts.second, ',');
  std::vector<forecast::Recording> traces;
  for (const std::string& path : paths) {
    SNUG_ASSIGN_OR_RETURN(std::string text, cli::ReadMaybeGzipped(path, cli::kLargestTrace));
    SNUG_ASSIGN_OR_RETURN(traces.emplace_back(), Annotate(cli::ParseTrace(std::move(text)), path));
  }
  return MakeSource(parts.first, std::move(traces), half);
}

absl::Status Run(const Options& options) {
  if (options.sources.empty()) return Invalid("give at least one source (see --help)");
  if (!options.vary.empty() && (options.half == Half::kHeldOut || options.settings.steady))
    return Invalid("--vary goes with neither --half held-out nor --steady");
  std::vector<Source> sources;
  for (const std::string& argument : options.sources) {
    SNUG_ASSIGN_OR_RETURN(sources.emplace_back(), ReadSource(argument, options.half));
  }
  const auto evaluate = [&](const forecast::Tuning& tuning) {
    forecast::Settings settings = options.settings;
    settings.tuning = &tuning;
    return Evaluate(sources, settings);
  };
  int trial = 0;
  double least = std::numeric_limits<double>::infinity();
  const auto loss_of = [&](const forecast::Tuning& tuning) {
    const double loss = Loss(evaluate(tuning), options.most_risk, options.most_changes);
    ++trial;
    if (loss < least)
      std::cerr << absl::StrFormat("Trial %d: %.4f with %s\n", trial, loss,
                                   FormatConstants(tuning));
    least = std::min(least, loss);
    return loss;
  };
  SNUG_ASSIGN_OR_RETURN(
      const forecast::Tuning best,
      Search(options.tuning, options.vary, static_cast<int>(options.trials), loss_of));
  const std::vector<Result> results = evaluate(best);
  std::cout << FormatResults(results)
            << absl::StrFormat("\nLoss %.4f with %s\n",
                               Loss(results, options.most_risk, options.most_changes),
                               FormatConstants(best));
  return absl::OkStatus();
}

}  // namespace
}  // namespace snug::fit

int main(int argc, char** argv) {
  snug::fit::Options options;
  snug::runtime::Flags flags("snug-fit", "Fits the model's constants to traces, or scores them.");
  options.AddTo(flags);
  if (const std::optional<int> code = flags.Parse(argc, argv)) return *code;
  const absl::Status status = snug::fit::Run(options);
  return status.ok() ? 0 : snug::runtime::Fail("snug-fit", status);
}
