#include "cli/replay/replay_report.h"

#include <absl/strings/str_format.h>

namespace snug::cli {
namespace {

std::string Difference(double snug, double vpa) {
  return vpa == 0 ? "-" : absl::StrFormat("%+.1f%%", 100 * ((snug / vpa) - 1));
}

}  // namespace

std::string ReplayReport(const forecast::Recording& usage, const Score& snug, const Score& vpa) {
  size_t samples = 0;
  for (const auto& [name, series] : usage) samples += series.size();
  std::string text = absl::StrFormat("%d series, %d samples. ", usage.size(), samples);
  if (snug.series == 0) return text + "No series has usage to score after two days of warm-up.\n";
  absl::StrAppendFormat(&text, "Scored after two days of warm-up: %d series, %d series-days.\n\n",
                        snug.series, snug.series_days);

  const auto add_line = [&](absl::string_view name, const std::string& own,
                            const std::string& theirs, const std::string& difference) {
    absl::StrAppendFormat(&text, "%-24s%10s%10s%12s\n", name, own, theirs, difference);
  };
  const auto add = [&](absl::string_view name, double Score::* figure, bool percent = false) {
    const auto show = [&](const Score& score) {
      return percent ? absl::StrFormat("%.2f%%", 100 * score.*figure)
                     : absl::StrFormat("%.3f", score.*figure);
    };
    add_line(name, show(snug), show(vpa), Difference(snug.*figure, vpa.*figure));
  };
  add_line("", "snug", "vpa", "difference");
  add("CPU reserved / used", &Score::cpu_reserved);
  add("Memory reserved / used", &Score::memory_reserved);
  add("CPU exceeded", &Score::cpu_exceeded, true);
  add("CPU shortfall", &Score::cpu_shortfall, true);
  add("Pooled CPU shortfall", &Score::pooled_cpu_shortfall, true);
  add("Memory overruns a day", &Score::overruns_per_day);
  add("Changes a day", &Score::changes_per_day);
  add_line("Most changes in a day", std::to_string(snug.most_changes_in_a_day),
           std::to_string(vpa.most_changes_in_a_day), "-");
  return text;
}

}  // namespace snug::cli
