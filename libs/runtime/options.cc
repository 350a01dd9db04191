#include "libs/runtime/options.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "libs/apis/kinds.h"
#include "libs/base/status.h"

namespace snug::runtime {
namespace {

constexpr size_t kLongestName = 63;

bool IsNameCharacter(char character) {
  return (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9') ||
         character == '-';
}

// These names end up in subjects, stream names, labels and the names of objects.
Flags::Setter DnsLabel(std::string& value) {
  return [&value](const std::string& text) {
    if (text.empty() || text.size() > kLongestName || !std::ranges::all_of(text, IsNameCharacter) ||
        text.front() == '-' || text.back() == '-') {
      return Invalid("\"", text,
                     "\" is not a name of up to 63 lower-case letters, digits and inner hyphens");
    }
    value = text;
    return absl::OkStatus();
  };
}

template <typename Enum>
Flags::Setter OneOf(Enum& value, const std::vector<std::pair<std::string, Enum>>& choices) {
  return [&value, choices](const std::string& text) {
    std::vector<std::string> names;
    for (const auto& [name, choice] : choices) {
      names.push_back(name);
      if (name != text) continue;
      value = choice;
      return absl::OkStatus();
    }
    return Invalid("\"", text, "\" is not one of ", absl::StrJoin(names, ", "));
  };
}

// The suffix keeps two processes on one host apart.
std::string MakeIdentity() {
  std::array<char, kLongestName> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  std::string host = absl::AsciiStrToLower(buffer.data());
  std::erase_if(host, std::not_fn(IsNameCharacter));
  return absl::StrCat(host, "-", absl::Hex(std::random_device()(), absl::kZeroPad8));
}

}  // namespace

void Options::AddTo(Flags& flags) {
  using log::Format;
  using log::Level;
  flags.Add("--kubeconfig", kubeconfig,
            "Path of a kubeconfig (default: the pod's account, then KUBECONFIG)");
  flags.Add("--nats-url", nats_url, "NATS servers, separated by commas");
  flags.Add("--nats-ca-file", nats_ca_file, "Authorities to trust for NATS; requires TLS");
  flags.Add("--nats-password-file", nats_password_file,
            "A file with the NATS password of the user that is named after this service");
  flags.Add("--metrics-address", metrics_address, "Where to serve /metrics, /healthz and /readyz");
  flags.Add("--grpc-address", grpc_address, "Where to serve the gRPC health service");
  flags.Add("--apis", "LIST", absl::StrJoin(apis, ","), "The APIs to serve",
            [this, known = apis](const std::string& text) {
              apis = absl::StrSplit(text, ',', absl::SkipEmpty());
              return std::ranges::includes(known, apis)
                         ? absl::OkStatus()
                         : Invalid("\"", text, "\" is not a list of ", absl::StrJoin(known, ", "));
            });
  flags.Add("--vpa-object-namespace", vpa_namespace, "Serve the VPAs of this namespace only");
  flags.Add("--ignored-vpa-object-namespaces", "LIST", "", "Serve no VPA of these namespaces",
            [this](const std::string& text) {
              ignored_vpa_namespaces =
                  absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty());
              return absl::OkStatus();
            });
  flags.Add("--dry-run", dry_run, "Log changes to users' objects instead of making them");
  flags.Add("--keep-history", keep_history, "In a dry run, still save UsageHistories");
  flags.Add(
      "--instance", "NAME", "",
      "Names this installation's Leases, streams and webhook (default: snug, or snug-dry-run)",
      DnsLabel(instance));
  flags.Add("--namespace", "NAME", "",
            "Where Snug keeps its own objects (default: the pod's, else snug-system)",
            DnsLabel(ns));
  flags.Add("--identity", "NAME", "",
            "Unique among replicas; a restart under the same name takes over at once (default: "
            "host name and a random suffix)",
            DnsLabel(identity));
  flags.Add("--time-scale", time_scale, 1, 86'400,
            "Run every sizing window this many times faster");
  flags.Add("--kube-api-qps", api_writes_per_second, 0.1, 100'000,
            "Writes to users' objects per second");
  flags.Add("--kube-api-burst", api_burst, 1, 100'000, "Writes that may go at once");
  flags.Add("--log-level", "LEVEL", "info", "debug, info, warning or error",
            OneOf(log_level, {{"debug", Level::kDebug},
                              {"info", Level::kInfo},
                              {"warning", Level::kWarning},
                              {"warn", Level::kWarning},
                              {"error", Level::kError}}));
  flags.Add("--log-format", "FORMAT", "json", "json or text",
            OneOf(log_format, {{"json", Format::kJson}, {"text", Format::kText}}));
}

void Options::FillDefaults(const std::string& own_namespace) {
  // A dry run must never take work from a real installation.
  if (instance.empty()) instance = dry_run ? "snug-dry-run" : "snug";
  if (ns.empty()) ns = own_namespace.empty() ? "snug-system" : own_namespace;
  if (identity.empty()) identity = MakeIdentity();
}

std::set<std::string> Options::IgnoredKinds() const {
  std::set<std::string> ignored;
  for (const apis::Kind& kind : apis::kOptionalKinds) {
    if (!apis.contains(std::string(kind.api))) ignored.insert(kind.Id());
  }
  return ignored;
}

bool Options::IsVisible(const std::string& kind, const std::string& object_namespace) const {
  if (kind != apis::kVerticalPodAutoscaler.plural) return true;
  return (vpa_namespace.empty() || vpa_namespace == object_namespace) &&
         !ignored_vpa_namespaces.contains(object_namespace);
}

absl::Duration Options::Scaled(absl::Duration period) const {
  return std::max(period / time_scale, absl::Seconds(1));
}

}  // namespace snug::runtime
