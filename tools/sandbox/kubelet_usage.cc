#include "tools/sandbox/kubelet_usage.h"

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

}  // namespace

absl::Status ServeKubeletUsage(const os::Path& dir, const Address& address,
                               const std::string& kubelet_url, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const http::TlsOptions tls, ReadTls(dir));
  http::Client client;
  const auto read = [&]() -> absl::StatusOr<Samples> {
    SNUG_ASSIGN_OR_RETURN(
        const http::Response response,
        client.Send({.url = kubelet_url + "/stats/summary?only_cpu_and_memory=true",
                     .tls = tls,
                     .timeout = absl::Seconds(5),
                     .stop = stop}));
    if (response.status != 200) return absl::UnavailableError("the kubelet says: " + response.body);
    SNUG_ASSIGN_OR_RETURN(const JsonDocument summary, JsonDocument::Parse(response.body));
    return ReadSummary(summary.root());
  };
  SNUG_ASSIGN_OR_RETURN(const auto server, ServeMetricsApi(dir, address, read));
  os::Sleep(absl::InfiniteDuration(), stop);
  return absl::OkStatus();
}

}  // namespace snug::sandbox
