#include "cli/commands/commands.h"

#include <array>

#include <absl/strings/cord.h>

namespace snug::cli {
namespace {

constexpr absl::string_view kMisuse = "snug.dev/misuse";

constexpr std::array kCommands{
    Command{"simulate", "Show what Snug would have done to the cluster last week", R"(
  kubectl snug simulate -A --prometheus-url http://localhost:9090   # needs no Snug
  kubectl snug simulate -f manifests/ --trace usage.csv -o html > simulation.html)",
            DefineSimulate},
    Command{"report", "Show what workloads request, use and need, and what is saved", R"(
  kubectl snug report -n shop
  kubectl snug report -A --cpu-price 0.03 --memory-price 0.004 -o html > report.html
  kubectl snug report -A --prometheus-url http://localhost:9090   # needs no Snug)",
            DefineReport},
    Command{"explain", "Show how the planner gets from the advice to a pod's size", R"(
  kubectl snug explain pod/web-7d4b9c8f6d-x2x5z -n shop
  kubectl snug explain deploy/web -n shop)",
            DefineExplain},
    Command{"history", "List recent changes to pods, with their causes and results", R"(
  kubectl snug history deploy/web -n shop
  kubectl snug history -A --since 12h)",
            DefineHistory},
    Command{"diff", "Print the advice as patches for the workloads' manifests", R"(
  kubectl snug diff deploy/web -n shop > web-resources.yaml
  kubectl snug diff -n shop --kustomize components/snug
  kubectl snug diff deploy/web -n shop -o helm
  kubectl snug diff -n shop --exit-code   # exits with 3 if there is a patch)",
            DefineDiff},
    Command{"quota", "Show each ElasticQuota's min, max and use, and who borrows", R"(
  kubectl snug quota -A)",
            DefineQuota},
    Command{"status", "Check that Snug and the cluster are fit to work", R"(
  kubectl snug status
  kubectl snug status --snug-namespace platform -o json)",
            DefineStatus},
    Command{"freeze", "Let no pod shrink until a given time", R"(
  kubectl snug freeze deploy/web -n shop --until 48h
  kubectl snug freeze -A --until 2030-12-27T06:00:00+01:00)",
            DefineFreeze},
    Command{"unfreeze", "End a freeze early", R"(
  kubectl snug unfreeze deploy/web -n shop
  kubectl snug unfreeze -A)",
            DefineUnfreeze},
    Command{"pause", "Stop changing the pods of a workload, a namespace or the cluster", R"(
  kubectl snug pause deploy/web -n shop
  kubectl snug pause namespace/shop
  kubectl snug pause -A --dry-run)",
            DefinePause},
    Command{"resume", "Take back a pause, a revert or prepare-uninstall", R"(
  kubectl snug resume deploy/web -n shop
  kubectl snug resume -A)",
            DefineResume},
    Command{"revert", "Pause, and put pods back to their original size", R"(
  kubectl snug revert deploy/web -n shop
  kubectl snug revert namespace/shop --dry-run
  kubectl snug revert -A --timeout 10m)",
            DefineRevert},
    Command{"prepare-uninstall", "Leave the cluster fit to run without Snug", R"(
  kubectl snug prepare-uninstall --dry-run
  kubectl snug prepare-uninstall)",
            DefinePrepareUninstall},
    Command{"replay", "Show what Snug would have advised for past usage", R"(
  kubectl snug replay --trace usage.csv
  kubectl snug replay --prometheus-url http://localhost:9090 --workload deploy/web -n shop)",
            DefineReplay},
    Command{"completion", "Print a script for shell completion", R"(
  kubectl snug completion kubectl | install /dev/stdin ~/.local/bin/kubectl_complete-snug
  source <(kubectl-snug completion bash)   # for kubectl-snug, called directly)",
            DefineCompletion}};

}  // namespace

absl::Status Misuse(absl::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kMisuse, absl::Cord());
  return status;
}

bool IsMisuse(const absl::Status& status) { return status.GetPayload(kMisuse).has_value(); }

std::span<const Command> Commands() { return kCommands; }

}  // namespace snug::cli
