#include <iostream>

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "libs/base/status.h"
#include "libs/os/stop_signal.h"
#include "libs/runtime/flags.h"
#include "libs/telemetry/log.h"
#include "tools/sandbox/demo.h"
#include "tools/sandbox/kubelet_usage.h"
#include "tools/sandbox/sandbox.h"
#include "tools/sandbox/simulator.h"

namespace snug::sandbox {
namespace {

constexpr const char* kProgram = "snug-sandbox";

// What a command does once its flags are parsed.
using Action = std::function<absl::Status(const std::stop_token&)>;

// Adds --dir, and runs `body` on the sandbox in that folder.
Action OnSandbox(runtime::Flags& flags,
                 std::function<absl::Status(Sandbox&, const std::stop_token&)> body) {
  const auto dir = std::make_shared<std::string>();
  flags.Add("--dir", *dir, "The sandbox's folder");
  return [dir, body = std::move(body)](const std::stop_token& stop) {
    if (dir->empty()) return Invalid("--dir is required");
    Sandbox sandbox(*dir, Installation::OfThisProgram(), stop);
    return body(sandbox, stop);
  };
}

absl::Status AddServiceFlag(const std::string& text, Options& options) {
  const size_t colon = text.find(":--");
  const std::string service = text.substr(0, colon);
  if (colon == std::string::npos || !absl::c_linear_search(kServices, service)) {
    return Invalid("\"", text, "\" is not SERVICE:--flag=value, with one of ",
                   absl::StrJoin(kServices, ", "));
  }
  options.flags[service].push_back(text.substr(colon + 1));
  return absl::OkStatus();
}

Action DefineUp(runtime::Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.Add("--replicas", options->replicas, 1, 16, "Replicas of every service");
  flags.Add("--nodes", options->nodes, 1, 5000, "Simulated nodes, with 16 CPUs and 64Gi each");
  flags.Add("--real-node", options->real_node, "Run one real kubelet instead; needs root");
  flags.Add("--nats-nodes", options->nats_nodes, 1, 5, "Servers in the NATS cluster");
  flags.Add("--secure-nats", options->secure_nats,
            "Give NATS TLS, passwords and permissions; on unless =false");
  flags.Add("--without-snug", options->without_snug, "Install no CRD, and start no service");
  flags.Add("--time-scale", options->time_scale, 1, 86'400, "Passed to every service");
  flags.Add("--crds", options->crds, "A folder of CRDs to install in place of Snug's own");
  flags.Add("--set", "SERVICE:--flag=value", "", "A flag for one service; repeatable",
            [options](const std::string& text) { return AddServiceFlag(text, *options); });
  return OnSandbox(flags, [options](Sandbox& sandbox, const std::stop_token&) {
    SNUG_RETURN_IF_ERROR(sandbox.Up(*options, [](const std::string& text) {
      std::cout << text << '\n' << std::flush;
    }));
    std::cout << "Ready: export KUBECONFIG=" << (sandbox.dir() / "kubeconfig").string() << '\n';
    return sandbox.Detach();
  });
}

Action DefineStart(runtime::Flags& flags) {
  const auto name = std::make_shared<std::string>();
  flags.Add("NAME", *name, "As in processes.json, such as scaler-0 or nats");
  return OnSandbox(flags, [name](Sandbox& sandbox, const std::stop_token&) {
    return name->empty() ? Invalid("NAME is required") : sandbox.Start(*name);
  });
}

Action DefineDown(runtime::Flags& flags) {
  return OnSandbox(flags, [](Sandbox& sandbox, const std::stop_token&) { return sandbox.Down(); });
}

Action DefineDemo(runtime::Flags& flags) {
  const auto options = std::make_shared<DemoOptions>();
  flags.Add("-f,--filename", "FILE", "", "Your own manifests in place of the samples; repeatable",
            [options](const std::string& file) {
              options->manifests.push_back(file);
              return absl::OkStatus();
            });
  flags.Add("--keep", options->keep, "Leave the sandbox up");
  flags.Add("--real-node", options->real_node, "Run real containers; needs root");
  return [options](const std::stop_token& stop) {
    return RunDemo(*options, Installation::OfThisProgram(), stop);
  };
}

Action DefineGuard(runtime::Flags& flags) {
  return OnSandbox(flags, [](Sandbox& sandbox, const std::stop_token&) { return Guard(sandbox); });
}

Action DefineSimulateNodes(runtime::Flags& flags) {
  const auto address = std::make_shared<Address>();
  const auto nodes = std::make_shared<int64_t>();
  flags.Add("--address", *address, "Where to serve metrics.k8s.io");
  flags.Add("--nodes", *nodes, 1, 5000, "Nodes to simulate");
  return OnSandbox(flags, [address, nodes](Sandbox& sandbox, const std::stop_token& stop) {
    return SimulateNodes(sandbox.dir(), *address, *nodes, stop);
  });
}

Action DefineServeKubeletUsage(runtime::Flags& flags) {
  const auto address = std::make_shared<Address>();
  const auto url = std::make_shared<std::string>();
  flags.Add("--address", *address, "Where to serve metrics.k8s.io");
  flags.Add("--kubelet-url", *url, "The kubelet to read usage from");
  return OnSandbox(flags, [address, url](Sandbox& sandbox, const std::stop_token& stop) {
    return ServeKubeletUsage(sandbox.dir(), *address, *url, stop);
  });
}

struct Command {
  const char* name;
  const char* summary;
  Action (*define)(runtime::Flags& flags);
  // `up` starts it from this same binary, and its output goes to a log.
  bool internal = false;
};

constexpr const char* kPart = "A part of the sandbox, started by up.";
constexpr Command kCommands[] = {
    {"up", "Starts a sandbox in the background, and returns when Snug is ready.", DefineUp},
    {"start", "Starts a dead process again, and returns when it is ready.", DefineStart},
    {"down", "Stops all that up and start began.", DefineDown},
    {"demo", "Right-sizes workloads in a sandbox, and prints their sizes before and after.",
     DefineDemo},
    {"guard", kPart, DefineGuard, /*internal=*/true},
    {"simulate-nodes", kPart, DefineSimulateNodes, /*internal=*/true},
    {"serve-kubelet-usage", kPart, DefineServeKubeletUsage, /*internal=*/true}};

int Main(const std::vector<std::string>& words) {
  const os::StopSignal signal;
  runtime::Flags program(
      kProgram, "A real Kubernetes control plane, NATS and Snug, on loopback and in one folder.");
  program.SetFooter("Each command takes --help.");
  std::map<const runtime::Flags*, std::pair<Command, Action>> defined;
  for (const Command& command : kCommands) {
    runtime::Flags& flags = program.AddCommand(command.name, command.summary);
    if (command.internal) flags.Hide();
    defined.try_emplace(&flags, command, command.define(flags));
  }
  if (const std::optional<int> exit_code = program.Parse(words)) return *exit_code;

  const auto& [command, action] = defined.at(program.CommandIn(words));
  if (command.internal) log::Configure(command.name, log::Level::kInfo, log::Format::kText);
  const absl::Status status = action(signal.token());
  if (status.ok()) return 0;
  return runtime::Fail(
      kProgram, signal.token().stop_requested() ? absl::CancelledError("interrupted") : status);
}

}  // namespace
}  // namespace snug::sandbox

int main(int argc, char** argv) { return snug::sandbox::Main({argv + 1, argv + argc}); }
