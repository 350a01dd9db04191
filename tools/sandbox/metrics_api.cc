#include "tools/sandbox/metrics_api.h"

#include <vector>

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/base/status.h"
#include "libs/base/time.h"
#include "tools/sandbox/cluster.h"

namespace snug::sandbox {
namespace {

using nlohmann::json;

json Typed(const char* kind, json object) {
  object["kind"] = kind;
  object["apiVersion"] = std::string(apis::kPodMetrics.api_version);
  return object;
}

http::Reply Ok(const json& body) {
  return {.content_type = "application/json", .body = apis::Serialize(body)};
}

json PodMetrics(const ObjectKey& key, const PodSample& sample) {
  json containers = json::array();
  for (const auto& [name, usage] : sample.containers) {
    json& container = containers.emplace_back(json{{"name", name}});
    for (const auto& [resource, quantity] : usage)
      container["usage"][resource] = quantity.ToString();
  }
  return {{"metadata", {{"namespace", key.ns}, {"name", key.name}}},
          {"timestamp", FormatSeconds(sample.at)},
          {"window", "1s"},
          {"containers", containers}};
}

http::Reply Answer(absl::string_view path, const std::function<absl::StatusOr<Samples>()>& source) {
  const http::Reply not_found{.status = 404, .body = "not found\n"};
  if (!absl::ConsumePrefix(&path, apis::kPodMetrics.GroupPath())) return not_found;
  std::vector<std::string> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  if (parts.empty()) {
    const json pods = {{"name", "pods"},
                       {"singularName", ""},
                       {"kind", "PodMetrics"},
                       {"namespaced", true},
                       {"verbs", json::array({"get", "list"})}};
    return Ok({{"kind", "APIResourceList"},
               {"apiVersion", "v1"},
               {"groupVersion", std::string(apis::kPodMetrics.api_version)},
               {"resources", json::array({pods})}});
  }
  // [namespaces/NAMESPACE/]pods[/NAME]
  if (parts.front() != "namespaces") parts.insert(parts.begin(), {"namespaces", ""});
  parts.resize(4);
  if (parts[2] != "pods") return not_found;
  const ObjectKey wanted{.ns = parts[1], .name = parts[3]};

  const absl::StatusOr<Samples> samples = source();
  if (!samples.ok()) return {.status = 503, .body = std::string(samples.status().message())};
  if (!wanted.name.empty()) {
    return samples->contains(wanted)
               ? Ok(Typed("PodMetrics", PodMetrics(wanted, samples->at(wanted))))
               : not_found;
  }
  json items = json::array();
  for (const auto& [key, sample] : *samples) {
    if (wanted.ns.empty() || key.ns == wanted.ns) items.push_back(PodMetrics(key, sample));
  }
  return Ok(Typed("PodMetricsList", {{"metadata", json::object()}, {"items", std::move(items)}}));
}

http::Reply Exposition(const absl::StatusOr<std::string>& metrics) {
  if (!metrics.ok()) return {.status = 503, .body = std::string(metrics.status().message())};
  return {.content_type = "text/plain; version=0.0.4", .body = *metrics};
}

}  // namespace

absl::StatusOr<std::unique_ptr<http::Server>> ServeMetricsApi(
    const os::Path& dir, const Address& address, std::function<absl::StatusOr<Samples>()> source,
    std::function<absl::StatusOr<std::string>()> cadvisor) {
  SNUG_ASSIGN_OR_RETURN(const http::TlsOptions tls, ReadTls(dir));
  SNUG_ASSIGN_OR_RETURN(
      std::unique_ptr<http::Server> server,
      http::Server::Start({.address = address, .tls = true},
                          [source = std::move(source),
                           cadvisor = std::move(cadvisor)](const http::Incoming& request) {
                            if (cadvisor && request.path == "/metrics/cadvisor")
                              return Exposition(cadvisor());
                            return Answer(request.path, source);
                          }));
  SNUG_RETURN_IF_ERROR(server->UseCertificate(tls.client));
  return server;
}

}  // namespace snug::sandbox
