#include "tools/sandbox/kubelet_usage.h"

#include <optional>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "libs/base/json.h"
#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "tools/sandbox/cluster.h"
#include "tools/sandbox/metrics_api.h"

namespace snug::sandbox {
namespace {

// A rate takes two measurements, and the kubelet reports zero until it has them.
constexpr absl::Duration kTimeToFirstRate = absl::Seconds(4);

Samples ReadSummary(Json summary) {
  Samples samples;
  for (const Json pod : summary["pods"].Items()) {
    for (const Json container : pod["containers"].Items()) {
      const Json cpu = container["cpu"];
      const std::optional<absl::Time> at = ParseTimestamp(cpu["time"].Text());
      const std::optional<absl::Time> started = ParseTimestamp(container["startTime"].Text());
      if (!at || !started || *at - *started < kTimeToFirstRate) continue;
      PodSample& sample = samples[{.ns = pod["podRef"]["namespace"].String(),
                                   .name = pod["podRef"]["name"].String()}];
      sample.at = *at;
      sample.containers[container["name"].String()] = {
          {"cpu", Quantity::FromNanos(cpu["usageNanoCores"].Int(), Notation::kDecimal)},
          {"memory",
           Quantity::FromUnits(container["memory"]["workingSetBytes"].Int(), Notation::kBinary)}};
    }
  }
  return samples;
}

// Empty if `lead` is not there.
absl::string_view Between(absl::string_view text, absl::string_view lead, char end) {
  const size_t found = text.find(lead);
  if (found == absl::string_view::npos) return {};
  text.remove_prefix(found + lead.size());
  return text.substr(0, text.find(end));
}

std::optional<std::string> KillsIn(absl::string_view cgroup, const std::vector<os::Path>& roots) {
  for (const os::Path& root : roots) {
    for (const char* file : {"/memory.oom_control", "/memory.events"}) {
      const std::string text = os::ReadFile(absl::StrCat(root.string(), cgroup, file)).value_or("");
      if (const absl::string_view count = Between(text, "\noom_kill ", '\n'); !count.empty())
        return std::string(count);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string WithKernelsKillCounts(absl::string_view metrics, const std::vector<os::Path>& roots) {
  std::string mended;
  for (const absl::string_view line : absl::StrSplit(metrics, '\n', absl::SkipEmpty())) {
    if (!absl::StartsWith(line, "container_oom_events_total{")) {
      absl::StrAppend(&mended, line, "\n");
    } else if (const auto kills = KillsIn(Between(line, ",id=\"", '"'), roots)) {
      absl::StrAppend(&mended, line.substr(0, line.rfind('}')), "} ", *kills, "\n");
    }
  }
  return mended;
}

absl::Status ServeKubeletUsage(const os::Path& dir, const Address& address,
                               const std::string& kubelet_url, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const http::TlsOptions tls, ReadTls(dir));
  http::Client client;
  const auto get = [&](const char* path) -> absl::StatusOr<std::string> {
    SNUG_ASSIGN_OR_RETURN(
        const http::Response response,
        client.Send(
            {.url = kubelet_url + path, .tls = tls, .timeout = absl::Seconds(5), .stop = stop}));
    if (response.status != 200) return absl::UnavailableError("the kubelet says: " + response.body);
    return response.body;
  };
  const auto read = [&]() -> absl::StatusOr<Samples> {
    SNUG_ASSIGN_OR_RETURN(const std::string text, get("/stats/summary?only_cpu_and_memory=true"));
    SNUG_ASSIGN_OR_RETURN(const JsonDocument summary, JsonDocument::Parse(text));
    return ReadSummary(summary.root());
  };
  const auto cadvisor = [&]() -> absl::StatusOr<std::string> {
    SNUG_ASSIGN_OR_RETURN(const std::string metrics, get("/metrics/cadvisor"));
    SNUG_ASSIGN_OR_RETURN(const std::string listed, os::ReadFile(dir / "data/node/cgroups"));
    const std::vector<std::string> roots = absl::StrSplit(listed, '\n', absl::SkipEmpty());
    return WithKernelsKillCounts(metrics, {roots.begin(), roots.end()});
  };
  SNUG_ASSIGN_OR_RETURN(const auto server, ServeMetricsApi(dir, address, read, cadvisor));
  os::Sleep(absl::InfiniteDuration(), stop);
  return absl::OkStatus();
}

}  // namespace snug::sandbox
