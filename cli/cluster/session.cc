#include "cli/cluster/session.h"

#include <iostream>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "cli/commands/commands.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "libs/kube/list.h"
#include "libs/resources/selector.h"

namespace snug::cli {
namespace {

// Large, so that most clusters take one call for each kind.
constexpr int kPageSize = 5000;

// kubectl takes "-n=shop" as well as "-n shop".
std::string ValueOf(const std::string& text) { return std::string(absl::StripPrefix(text, "=")); }

runtime::Flags::Setter ObjectName(std::string& value) {
  return [&value](const std::string& text) {
    value = ValueOf(text);
    return apis::IsObjectName(value) ? absl::OkStatus()
                                     : Invalid("\"", value, "\" is not a Kubernetes name");
  };
}

}  // namespace

void Session::AddTo(runtime::Flags& flags, const std::vector<std::string>& formats) {
  formats_ = {"json", "yaml", "wide"};
  formats_.insert(formats_.end(), formats.begin(), formats.end());
  flags.Add("-n,--namespace", "NAME", "", "The namespace (default: the context's)",
            ObjectName(options_.ns));
  flags.Add("-o,--output", "FORMAT", "", "One of " + absl::StrJoin(formats_, ", "),
            [this](const std::string& text) {
              options_.output = ValueOf(text);
              if (absl::c_linear_search(formats_, options_.output)) return absl::OkStatus();
              return Invalid("\"", options_.output, "\" is not one of ",
                             absl::StrJoin(formats_, ", "));
            });
  flags.Add("--kubeconfig", options_.kubeconfig,
            "The kubeconfig (default: KUBECONFIG, then ~/.kube/config)");
  flags.Add("--context", options_.context, "The kubeconfig's context");
  flags.Add("--request-timeout", options_.request_timeout, "How long one call may take");
  flags.Add("--snug-namespace", "NAME", options_.snug_namespace, "Where Snug is installed",
            ObjectName(options_.snug_namespace));
  flags.Add("--instance", "NAME", "", "Which installation there (default: snug, or the only one)",
            ObjectName(options_.instance));
}

void Session::AddScopeTo(runtime::Flags& flags, const std::string& help_for_names) {
  flags.AddRest("NAME", options_.names, help_for_names);
  flags.Add("-A,--all-namespaces", options_.all_namespaces, "The whole cluster");
  flags.Add("-l,--selector", "SELECTOR", "", "Only those with these labels, such as tier=web",
            [this](const std::string& text) {
              options_.selector = ValueOf(text);
              return ParseSelector(options_.selector).status();
            });
}

// In kubectl's order, where a pod's own account comes last.
kube::ConfigSources Session::Sources() const {
  kube::ConfigSources sources = kube::ConfigSources::FromEnvironment(options_.kubeconfig);
  sources.context = options_.context;
  const os::Path usual = os::Path(os::Environment("HOME")) / ".kube/config";
  if (std::error_code absent;
      sources.kubeconfig_variable.empty() && std::filesystem::exists(usual, absent))
    sources.kubeconfig_variable = usual;
  if (!sources.kubeconfig_variable.empty()) sources.service_host.clear();
  return sources;
}

absl::Status Session::Connect() {
  if (!options_.names.empty() && (options_.all_namespaces || !options_.selector.empty()))
    return Misuse("a name goes with neither -A nor -l (see --help)");
  const absl::StatusOr<kube::Config> config = kube::LoadConfig(Sources());
  if (!config.ok()) return Invalid(config.status().message(), "; see `kubectl config view`");
  auto client =
      kube::Client::Create(*config, absl::StrCat(kProgram, "/", runtime::Version()), registry_);
  if (!client.ok())
    return Invalid("kubeconfig: ", client.status().message(), "; see `kubectl config view`");
  client_ = *std::move(client);
  if (options_.all_namespaces) return absl::OkStatus();
  ns_ = "default";
  for (const std::string& choice :
       {config->own_namespace, config->context_namespace, options_.ns}) {
    if (!choice.empty()) ns_ = choice;
  }
  if (apis::IsObjectName(ns_)) return absl::OkStatus();
  return Invalid("the context's namespace \"", ns_,
                 "\" is not a Kubernetes name; give one with -n");
}

absl::StatusOr<JsonDocument> Session::Send(kube::Call call) {
  call.timeout = options_.request_timeout;
  const absl::StatusOr<http::Response> response = client_->Send(call);
  if (!response.ok()) return WithNextStep(response.status());
  absl::StatusOr<JsonDocument> body = ParseGoJson(response->body);
  if (body.ok()) return body;
  return absl::DataLossError(absl::StrCat(
      server(), " does not answer as Kubernetes does; see `kubectl config view --minify`"));
}

absl::StatusOr<JsonDocument> Session::GetIfExists(const std::string& path) {
  absl::StatusOr<JsonDocument> object = Send({.path = path});
  if (absl::IsNotFound(object.status())) return JsonDocument();
  return object;
}

absl::Status Session::List(const apis::Kind& kind, const std::string& ns,
                           absl::FunctionRef<void(Json)> on_item, const std::string& selector,
                           const std::string& field_selector) {
  return kube::ListInPages([this](const std::string& page) { return GetIfExists(page); },
                           absl::StrCat(kind.Path({.ns = ns}), "?limit=", kPageSize,
                                        "&labelSelector=", http::Escape(selector),
                                        "&fieldSelector=", http::Escape(field_selector)),
                           on_item);
}

absl::Status Session::WithNextStep(const absl::Status& status) const {
  absl::string_view cause = status.message();
  const auto say = [&](const auto&... parts) {
    return absl::Status(status.code(), absl::StrCat(parts...));
  };
  if (absl::ConsumePrefix(&cause, "HTTP 403: "))
    return say(cause, "; ask an administrator for that permission");
  if (absl::IsUnauthenticated(status))
    return say(server(), " refuses your credentials (", cause, "); log in again");
  if (absl::StartsWith(cause, "HTTP ")) return status;
  return say("cannot reach the cluster at ", server(), ": ", cause,
             "; check that it is up, and that the context is the right one");
}

void Session::Print(absl::string_view text) {
  terminal_.EndProgress();
  std::cout << text << std::flush;
}

void Session::PrintDocument(const Document& document) {
  Print(options_.output == "json" ? ToJson(document) : ToYaml(document));
}

void Session::Note(const std::string& text) {
  if (!absl::c_linear_search(notes_, text)) notes_.push_back(text);
}

void Session::PrintNotes() const {
  for (const std::string& note : notes_) std::cerr << "Note: " << Printable(note) << '\n';
}

}  // namespace snug::cli
