#include <atomic>
#include <iostream>
#include <map>
#include <thread>

#include <absl/strings/str_format.h>

#include "libs/base/mutex.h"
#include "libs/runtime/flags.h"
#include "libs/telemetry/log.h"
#include "tools/worlds/generator.h"
#include "tools/worlds/play.h"

namespace snug::worlds {
namespace {

struct Options {
  int64_t first = 1;
  int64_t count = 5000;
  int64_t lines = 40;
};

int Run(const Options& options) {
  std::atomic<int64_t> next = options.first;
  Mutex mutex;
  int64_t failed = 0;
  Played sum;
  std::map<std::string, int64_t> side_effects;
  const auto work = [&] {
    for (int64_t seed = next++; seed < options.first + options.count; seed = next++) {
      const Played played = Play(MakeWorld(static_cast<uint64_t>(seed)));
      std::string text;
      for (const Violation& violation : played.violations)
        text += Explain(static_cast<uint64_t>(seed), violation, static_cast<size_t>(options.lines));
      const MutexLock lock(mutex);
      std::cout << text << std::flush;
      failed += played.violations.empty() ? 0 : 1;
      for (const std::string& kind : played.side_effects) ++side_effects[kind];
      sum.snug += played.snug;
      sum.unchanged += played.unchanged;
    }
  };
  {
    std::vector<std::jthread> threads(std::max(std::thread::hardware_concurrency(), 1U));
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  std::cout << absl::StrFormat("%d of %d worlds hold.\n", options.count - failed, options.count);
  for (const auto& [name, totals] : {std::pair("unchanged", sum.unchanged), {"snug", sum.snug}}) {
    std::cout << absl::StrFormat(
        "%-9s  %.0f core-hours, %.0f GiB-hours, %d kills, %.2f%% throttled, %d resizes, %d "
        "evictions\n",
        name, totals.cpu_core_hours, totals.memory_gib_hours, totals.oom_kills,
        100 * totals.ThrottledShare(), totals.resizes, totals.evictions);
  }
  for (const auto& [kind, worlds] : side_effects)
    std::cout << absl::StrFormat("%d worlds have the side effect %s.\n", worlds, kind);
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace snug::worlds

int main(int argc, char** argv) {
  constexpr int64_t kMost = 1'000'000'000;
  snug::worlds::Options options;
  snug::runtime::Flags flags("snug-worlds",
                             "Simulates seeded worlds, and checks that Snug harms none.");
  flags.Add("--first", options.first, 0, kMost, "The seed of the first world");
  flags.Add("--count", options.count, 1, kMost, "How many worlds to simulate");
  flags.Add("--lines", options.lines, 0, kMost, "How much of a failure's timeline to print");
  if (const std::optional<int> code = flags.Parse(argc, argv)) return *code;
  snug::log::Configure("snug-worlds", snug::log::Level::kError, snug::log::Format::kText);
  return snug::worlds::Run(options);
}
