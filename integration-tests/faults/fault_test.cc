#include <algorithm>
#include <iostream>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <absl/time/clock.h>

#include "integration-tests/faults/fault_harness.h"
#include "integration-tests/faults/memory_by_round.h"
#include "libs/telemetry/log.h"

namespace snug::test {
namespace {

uint32_t Setting(const char* name, uint32_t fallback) {
  const std::string text = os::Environment(name);
  uint32_t value = fallback;
  if (!text.empty() && !absl::SimpleAtoi(text, &value))
    throw std::runtime_error(absl::StrCat(name, " is not a number"));
  return value;
}

Faults Joined(const std::vector<Faults>& groups) {
  Faults all;
  for (const Faults& group : groups) all.insert(all.end(), group.begin(), group.end());
  const std::vector<std::string> wanted = absl::StrSplit(os::Environment("SNUG_FAULTS"), ',');
  std::erase_if(all, [&](const Fault& fault) {
    return std::ranges::none_of(
        wanted, [&](const std::string& part) { return absl::StrContains(fault.name, part); });
  });
  return all;
}

// The median and the most.
std::string Spread(std::vector<absl::Duration> spans) {
  if (spans.empty()) return "-";
  std::ranges::sort(spans);
  return absl::StrFormat("%.1f / %.1f", absl::ToDoubleSeconds(spans[spans.size() / 2]),
                         absl::ToDoubleSeconds(spans.back()));
}

int64_t PrivateKibOf(const sandbox::Process& process) {
  const std::string status = Must(os::ReadFile(absl::StrCat("/proc/", process.pid, "/status")));
  return std::stoll(status.substr(status.find("RssAnon:") + std::strlen("RssAnon:")));
}

class FaultTest : public testing::Test {
 protected:
  void Open(int nats_nodes) {
    // The checker's own watch suffers the faults too.
    log::Configure("test", log::Level::kError, log::Format::kText);
    std::cout << "SNUG_FAULT_SEED=" << seed << '\n';
    cluster = std::make_unique<TestCluster>(FaultHarness::OptionsWith(nats_nodes));
    harness = std::make_unique<FaultHarness>(*cluster, nats_nodes, seed);
  }

  // Each once, in an order that the seed gives. `observe` follows each strike and each recovery.
  void Play(Faults faults, const std::function<void()>& observe = [] {}) {
    std::ranges::shuffle(faults, random);
    for (const Fault& fault : faults) {
      std::cout << absl::FormatTime("%T ", absl::Now(), absl::UTCTimeZone()) << fault.name
                << std::flush;
      recoveries[fault.name].push_back(harness->Play(fault, observe));
      if (harness->hand_over) hand_overs[fault.name].push_back(*harness->hand_over);
      std::cout << ": " << absl::Trunc(recoveries[fault.name].back(), absl::Milliseconds(100))
                << '\n';
      observe();
    }
    harness->ExpectEvictionsPlayed();
  }

  void TearDown() override {
    std::cout << absl::StrFormat("\n%-42s %5s %14s %14s\n", "Seconds, median / most", "runs",
                                 "hand-over", "recovery");
    for (const auto& [name, spans] : recoveries)
      std::cout << absl::StrFormat("%-42s %5d %14s %14s\n", name, spans.size(),
                                   Spread(hand_overs[name]), Spread(spans));
    if (harness) std::cout << harness->Evictions() << " evictions were played.\n";
    if (!HasFailure() || !cluster) return;
    const os::Path kept = Must(os::TemporaryFolder::Create("snug-fault-logs")).Release();
    std::filesystem::copy(cluster->dir() / "logs", kept);
    std::cout << "The logs are in " << kept.string() << '\n';
  }

  const uint32_t seed = Setting("SNUG_FAULT_SEED", 1);
  std::mt19937 random{seed};
  std::unique_ptr<TestCluster> cluster;
  std::unique_ptr<FaultHarness> harness;
  std::map<std::string, std::vector<absl::Duration>> recoveries;
  std::map<std::string, std::vector<absl::Duration>> hand_overs;
};

TEST_F(FaultTest, ServicesAndANatsCluster) {
  Open(3);
  Play(Joined({ServiceFaults(), NatsFaults(3), MessageFaults()}));
  harness->ExpectCleanLogsAndBus();
}

TEST_F(FaultTest, KubernetesItsSourcesAndOneNatsServer) {
  Open(1);
  Play(Joined({ApiServerFaults(), SourceFaults(), ObjectFaults(), NatsFaults(1)}));
  harness->ExpectCleanLogsAndBus();
}

TEST(MemoryByRoundTest, GarbageUntilTheNextTrimIsAPeakAndALeakIsHeld) {
  MemoryByRound memory;
  absl::Time now;
  for (const std::vector<int64_t>& round :
       {std::vector<int64_t>{80, 95, 95, 80}, {80, 90, 90, 90}}) {
    memory.BeginRound();
    for (const int64_t kib : round) memory.Add(now += absl::Seconds(6), kib);
  }
  EXPECT_THAT(memory.held(), testing::ElementsAre(80, 90));
  EXPECT_THAT(memory.peak(), testing::ElementsAre(95, 90));
}

// Run by `tools/dev soak`. Memory is that of the replicas which no fault ends.
TEST_F(FaultTest, Soak) {
  const Faults faults = Joined({ServiceFaults(), NatsFaults(3), MessageFaults(), ApiServerFaults(),
                                SourceFaults(), ObjectFaults()});
  ASSERT_FALSE(faults.empty());
  Open(3);
  std::map<std::string, MemoryByRound> memories;
  for (size_t played = 0; played < Setting("SNUG_SOAK_FAULTS", 200); played += faults.size()) {
    for (const char* service : sandbox::kServices) memories[service].BeginRound();
    Play(faults, [&] {
      for (auto& [service, memory] : memories)
        memory.Add(absl::Now(), PrivateKibOf(cluster->Process(harness->SurvivorOf(service))));
    });
    harness->scene.ReplaceLearnedWorkloads();
  }
  for (const auto& [service, memory] : memories) {
    const std::vector<int64_t>& held = memory.held();
    const std::vector<int64_t>& peak = memory.peak();
    std::cout << service << ", KiB by round: held " << testing::PrintToString(held) << ", peak "
              << testing::PrintToString(peak) << '\n';
    // The allocator's cache for each thread takes some rounds to fill.
    const size_t middle = held.size() / 2;
    EXPECT_LE(held.back(), held[middle] * 110 / 100) << service;
    EXPECT_LE(peak.back(), peak[middle] * 110 / 100) << service;
  }
  harness->ExpectCleanLogsAndBus();
}

}  // namespace
}  // namespace snug::test
