#pragma once

#include <absl/strings/str_format.h>
#include <absl/strings/substitute.h>
#include <absl/time/clock.h>

#include "integration-tests/test_cluster.h"
#include "tools/sandbox/ports.h"

// A Prometheus that holds days of made-up usage.
namespace snug::test {

// One container's cAdvisor series, scraped every minute.
struct Scraped {
  std::string pod;
  std::string container = "app";
  absl::Duration from;
  absl::Duration to;
  double cores = 0;
  int64_t mebibytes = 0;
  // In one scrape, off the five-minute grid, and on none other.
  int64_t spike_mebibytes = 0;
  // More of them, each after a comma.
  std::string labels;
};

// Times are counted from here.
inline absl::Time PastOrigin() {
  return absl::FromUnixSeconds(absl::ToUnixSeconds(absl::Now()) / 300 * 300);
}

// Any other series, with a sample for every minute.
inline std::string Rising(const std::string& series, absl::Duration from, absl::Duration to,
                          double first, double per_minute) {
  const absl::Time now = PastOrigin();
  std::string samples;
  for (absl::Duration age; age <= to - from; age += absl::Minutes(1)) {
    absl::StrAppendFormat(&samples, "%s %.3f %d\n", series,
                          first + (per_minute * absl::ToDoubleMinutes(age)),
                          absl::ToUnixSeconds(now + from + age));
  }
  return samples;
}

inline std::string OpenMetrics(const std::string& ns, const std::vector<Scraped>& all) {
  const absl::Time now = PastOrigin();
  std::string cpu;
  std::string memory;
  for (const Scraped& each : all) {
    const std::string labels = absl::Substitute(R"({namespace="$0",pod="$1",container="$2"$3})", ns,
                                                each.pod, each.container, each.labels);
    for (absl::Duration age; age <= each.to - each.from; age += absl::Minutes(1)) {
      const int64_t at = absl::ToUnixSeconds(now + each.from + age);
      const int64_t spike = age == absl::Minutes(62) ? each.spike_mebibytes : 0;
      absl::StrAppendFormat(&cpu, "container_cpu_usage_seconds_total%s %.3f %d\n", labels,
                            each.cores * absl::ToDoubleSeconds(age), at);
      absl::StrAppendFormat(&memory, "container_memory_working_set_bytes%s %d %d\n", labels,
                            std::max(each.mebibytes, spike) * 1024 * 1024, at);
    }
  }
  return cpu + memory + "# EOF\n";
}

inline std::string PastAddress() {
  static sandbox::Ports ports;
  static const uint16_t kPort = ports.Reserve();
  return absl::StrCat("127.0.0.1:", kPort);
}

inline std::string PastUrl() { return "http://" + PastAddress(); }

// Writes its blocks into `dir`, and returns the process "past" that serves them.
inline sandbox::Process PastPrometheus(const os::Path& dir, const std::string& address,
                                       const std::string& samples) {
  const os::Path input = dir / "past.txt";
  const os::Path data = dir / "data/past";
  Must(os::WriteFile(input, samples));
  const os::Outcome filled =
      Must(os::Run({.argv = {Must(Build().FindTool("promtool")), "tsdb", "create-blocks-from",
                             "--max-block-duration=60h", "openmetrics", input, data}}));
  if (filled.exit_code != 0) throw std::runtime_error(filled.err);
  return {.name = "past",
          .command = {.argv = {Must(Build().FindTool("prometheus")),
                               "--web.listen-address=" + address, "--config.file=/dev/null",
                               // Too few for a day in one query.
                               "--query.max-samples=500", "--storage.tsdb.path=" + data.string()}},
          .metrics_url = "http://" + address + "/metrics"};
}

inline void StartPast(TestCluster& cluster, const std::string& ns,
                      const std::vector<Scraped>& series) {
  Must(cluster.sandbox().processes().Start(
      PastPrometheus(cluster.dir(), PastAddress(), OpenMetrics(ns, series))));
}

}  // namespace snug::test
