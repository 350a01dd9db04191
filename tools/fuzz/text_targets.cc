#include "cli/replay/trace.h"
#include "libs/base/address.h"
#include "libs/base/field_path.h"
#include "libs/base/time.h"
#include "libs/kube/config.h"
#include "libs/resources/quantity.h"
#include "libs/resources/selector.h"
#include "libs/runtime/claims.h"
#include "tools/fuzz/targets.h"

namespace snug::fuzz {
namespace {

// What is read must be written as text that reads the same.
template <typename Parse, typename Format>
bool RoundTrips(absl::string_view input, const Parse& parse, const Format& format) {
  const auto value = parse(std::string(input));
  if (!value.ok()) return false;
  const std::string text = std::invoke(format, *value);
  const auto again = parse(text);
  Require(again.ok() && std::invoke(format, *again) == text, "what is written reads the same");
  return true;
}

bool FuzzQuantity(absl::string_view input) {
  const absl::StatusOr<Quantity> quantity = Quantity::Parse(input);
  if (!quantity.ok()) return false;
  Require(Quantity::Parse(quantity->ToString()) == quantity, "a quantity prints exactly");
  Require((quantity->Millis() > 0) == quantity->IsPositive(), "rounding keeps the sign");
  return true;
}

bool FuzzTime(absl::string_view input) {
  const absl::StatusOr<absl::Duration> span = ParseGoDuration(input);
  Require(span.value_or(absl::ZeroDuration()) >= absl::ZeroDuration(), "no duration is negative");
  return span.ok() || ParseTimestamp(input).has_value();
}

bool FuzzFieldPath(absl::string_view input) {
  static const JsonDocument kObject =
      *JsonDocument::Parse(R"({"spec": {"containers": [{"name": "app", "a.b/c": [1, {}]}]}})");
  const absl::StatusOr<FieldPath> path = FieldPath::Parse(input);
  if (!path.ok()) return false;
  const std::optional<FieldPath::Found> found = path->Find(kObject.root());
  Require(!found || found->pointer.starts_with("/spec"), "a pointer leads into the object");
  return true;
}

bool FuzzClaims(absl::string_view input) {
  const runtime::Claims claims = runtime::ParseClaims(std::string(input));
  Require(runtime::ParseClaims(FormatClaims(claims)) == claims, "claims are stored whole");
  return !claims.empty();
}

// Only loaded: no file that it names is read, and no plugin is run.
bool FuzzKubeconfig(absl::string_view input) {
  static const os::TemporaryFolder kFolder = *os::TemporaryFolder::Create("snug-fuzz");
  const os::Path file = kFolder.path() / "kubeconfig";
  Require(os::WriteFile(file, input).ok(), "the file can be written");
  return kube::LoadConfig({.kubeconfig_flag = file}).ok();
}

}  // namespace

Targets TextTargets() {
  return {
      {"quantity", FuzzQuantity, {"1.2Gi", "250m", "-12e6", "0.000000001", "9223372036854775807"}},
      {"time", FuzzTime, {"1h30m1.5s", "2026-01-02T03:04:05.678+01:00"}},
      {"address",
       [](absl::string_view input) { return RoundTrips(input, ParseAddress, &Address::ToString); },
       {"[::1]:80", "host:4222", ":9810"}},
      {"selector",
       [](absl::string_view input) { return RoundTrips(input, ParseSelector, FormatSelector); },
       {"app=web,tier in (a,b),!canary,x!=y,z notin (c),w"}},
      {"field-path", FuzzFieldPath, {R"(spec.containers.#(name="app").a\.b/c.0)"}},
      {"claims", FuzzClaims, {R"({"pods": {"holder": "uid", "epoch": 7}})"}},
      {"trace",
       [](absl::string_view input) { return RoundTrips(input, cli::ParseTrace, cli::FormatTrace); },
       {"series,timestamp,cpu_cores,memory_bytes\nweb,300,0.25,1048576\nweb,600,0.5,2e6\n",
        "series;timestamp;cpu_cores;memory_bytes\r\n\"a b\";2026-01-02T03:04:05Z;0,25;1Gi\r\n"}},
      {"kubeconfig",
       FuzzKubeconfig,
       {R"(current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: &k {server: "https://127.0.0.1:1", certificate-authority-data: eA==}}]
users:
  - name: u
    user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: ./x, args: [a], env: [{name: A, value: b}]}}
  - {name: v, user: {<<: *k, token: t, tokenFile: f, client-key: key}}
)",
        "&a {<<: [*a, *a]}", "a: &a {b: c}\nd: &d {<<: [*a, *a]}\n<<: [*d, *d]\n---\n- [[*a]]"}}};
}

}  // namespace snug::fuzz
