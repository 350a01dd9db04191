#include "tools/fit/sources.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_format.h>

#include "cli/replay/replay.h"
#include "libs/base/status.h"

namespace snug::fit {
namespace {

// A risk that is 10% over its bound costs as much as reserving 10% more.
constexpr double kPriceOfExcess = 10;
// Added to both counts of overruns, so that one more on a calm source does not decide the fit.
constexpr double kChanceOverruns = 5;

double Overruns(const cli::Score& score) {
  return score.overruns_per_day * static_cast<double>(score.series_days);
}

double Penalty(double figure, double bound) {
  // A source on which VPA is never short still has a bound.
  constexpr double kNegligible = 1e-5;
  const double excess = std::max(std::log((figure + kNegligible) / (bound + kNegligible)), 0.0);
  return kPriceOfExcess * excess * excess;
}

}  // namespace

absl::StatusOr<Source> MakeSource(std::string name, std::vector<forecast::Recording> traces,
                                  Half half) {
  Source source{.name = std::move(name)};
  size_t index = 0;
  for (forecast::Recording& trace : traces) {
    for (auto& [series, samples] : trace) {
      const Half own = index++ % 2 == 0 ? Half::kFitted : Half::kHeldOut;
      if (half != own && half != Half::kBoth) continue;
      source.has_memory |= std::ranges::adjacent_find(samples, std::not_equal_to(),
                                                      &forecast::Sample::bytes) != samples.end();
      // Two traces may use one name.
      source.usage[absl::StrCat(index, " ", series)] = std::move(samples);
    }
  }
  source.vpa =
      cli::ScoreOf(source.usage, cli::Replay(source.usage, {.model = forecast::Model::kVpa}));
  if (source.vpa.series == 0)
    return Invalid(source.name, " has no series in this half with usage after the warm-up");
  return source;
}

std::vector<Result> Evaluate(std::span<const Source> sources, const forecast::Settings& settings) {
  std::vector<Result> results;
  for (const Source& source : sources)
    results.push_back({&source, cli::ScoreOf(source.usage, cli::Replay(source.usage, settings))});
  return results;
}

double Loss(std::span<const Result> results, double most_risk, double most_changes) {
  double loss = 0;
  for (const auto& [source, snug] : results) {
    const cli::Score& vpa = source->vpa;
    loss += std::log(snug.cpu_reserved / vpa.cpu_reserved) +
            Penalty(snug.cpu_shortfall, most_risk * vpa.cpu_shortfall) +
            Penalty(snug.pooled_cpu_shortfall, most_risk * vpa.pooled_cpu_shortfall) +
            Penalty(snug.changes_per_day, most_changes);
    if (!source->has_memory) continue;
    loss +=
        std::log(snug.memory_reserved / vpa.memory_reserved) +
        Penalty(Overruns(snug) + kChanceOverruns, (most_risk * Overruns(vpa)) + kChanceOverruns);
  }
  return loss / static_cast<double>(results.size());
}

std::string FormatResults(std::span<const Result> results) {
  std::string text =
      "| Source | Series | CPU reserved | Memory reserved | CPU exceeded | Shortfall | Pooled "
      "shortfall | Overruns | Changes |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n";
  for (const Result& result : results) {
    const cli::Score& snug = result.snug;
    const cli::Score& vpa = result.source->vpa;
    const auto difference = [&](double cli::Score::* figure) {
      return absl::StrFormat("%+.1f%%", 100 * ((snug.*figure / vpa.*figure) - 1));
    };
    const auto both = [&](double cli::Score::* figure) {
      return absl::StrFormat("%.2f%% / %.2f%%", 100 * snug.*figure, 100 * vpa.*figure);
    };
    const bool has_memory = result.source->has_memory;
    absl::StrAppendFormat(
        &text, "| %s | %d | %s | %s | %s | %s | %s | %s | %.1f; %d |\n", result.source->name,
        snug.series, difference(&cli::Score::cpu_reserved),
        has_memory ? difference(&cli::Score::memory_reserved) : "No data",
        both(&cli::Score::cpu_exceeded), both(&cli::Score::cpu_shortfall),
        both(&cli::Score::pooled_cpu_shortfall),
        has_memory ? absl::StrFormat("%.0f / %.0f", Overruns(snug), Overruns(vpa)) : "No data",
        snug.changes_per_day, snug.most_changes_in_a_day);
  }
  return text;
}

}  // namespace snug::fit
