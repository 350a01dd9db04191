#include "libs/controls/settings_flags.h"

#include <absl/strings/str_split.h>

#include "libs/base/status.h"
#include "libs/resources/resource_list.h"

namespace snug::runtime {
namespace {

absl::Status ParseNodeSize(QuantityMap& size, const std::string& text) {
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(part, absl::MaxSplits('=', 1));
    if (entry.first != "cpu" && entry.first != "memory")
      return Invalid("\"", text, "\" is not like cpu=30,memory=120Gi");
    SNUG_ASSIGN_OR_RETURN(const Quantity amount, Quantity::Parse(entry.second));
    if (!amount.IsPositive()) return Invalid(entry.first, " must be above zero");
    size[entry.first] = ToProto(amount);
  }
  return absl::OkStatus();
}

void AddWindow(Flags& flags, const std::string& name, google::protobuf::Duration* window,
               const std::string& help) {
  flags.AddDuration(name, FromProto(*window), help,
                    [window](absl::Duration span) { *window = ToProto(span); });
}

}  // namespace

void AddMaxNodeSizeFlag(Flags& flags, v1::Settings& settings) {
  flags.Add("--max-node-size", "cpu=N,memory=N", "",
            "Where nodes come on demand: the most that one can give a new pod",
            [&settings](const std::string& text) {
              return ParseNodeSize(*settings.mutable_max_node_size(), text);
            });
}

void AddAdmissionFlags(Flags& flags, v1::Settings& settings) {
  AddMaxNodeSizeFlag(flags, settings);
  flags.Add("--max-allowed-cpu-boost", "QUANTITY", "",
            "The most CPU that a start-up boost gives a container",
            [&settings](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(const Quantity most, Quantity::Parse(text));
              if (most < Quantity()) return Invalid("must not be negative");
              if (most.IsPositive()) *settings.mutable_max_cpu_boost() = ToProto(most.AsStored());
              return absl::OkStatus();
            });
  flags.AddBool("--resize-with-own-scheduler",
                "Also resize pods under an ElasticQuota that name a scheduler of their own",
                std::bind_front(&v1::Settings::set_resize_with_own_scheduler, &settings));
}

void AddScalerFlags(Flags& flags, v1::Settings& settings) {
  using v1::Settings;
  const auto with = [&settings](auto setter) { return std::bind_front(setter, &settings); };
  AddWindow(flags, "--in-recommendation-bounds-eviction-lifetime-threshold",
            settings.mutable_pod_age(),
            "Age from which a pod within the advice's bounds follows the target");
  flags.AddNumber("--pod-update-threshold", settings.pod_update_threshold(), 0, 100,
                  "How far from the target such a pod must be",
                  with(&Settings::set_pod_update_threshold));
  AddWindow(flags, "--evict-after-oom-threshold", settings.mutable_quick_oom(),
            "A container that is OOM-killed this soon after starting follows the target at once");
  AddWindow(flags, "--shrink-watch", settings.mutable_canary_window(),
            "How long one pod tries a smaller size before the others follow");
  flags.AddInteger(
      "--max-undos", settings.max_rollbacks(), 1, 1000,
      "Workloads with a shrink undone within an hour that stop their namespace's shrinking "
      "for six; as many namespaces stop all shrinking",
      with(&Settings::set_max_rollbacks));
  flags.AddInteger("--min-replicas", settings.min_replicas(), 1, 1'000'000,
                   "Restart no pod of a workload that has fewer",
                   with(&Settings::set_min_replicas));
  flags.AddNumber("--eviction-tolerance", settings.eviction_tolerance(), 0, 1,
                  "The share of a workload's pods that restarts may leave unready",
                  with(&Settings::set_eviction_tolerance));
  flags.AddNumber("--eviction-rate-limit", settings.restarts_per_second(), -1, 100'000,
                  "Evictions and restarts per second in the cluster; 0 or -1 for no limit",
                  with(&Settings::set_restarts_per_second));
  flags.AddInteger("--eviction-rate-burst", settings.restart_burst(), 1, 100'000,
                   "How many of them may go at once; one namespace gets up to half",
                   with(&Settings::set_restart_burst));
  flags.AddInteger("--max-recovering-workloads", settings.max_recovering_workloads(), 1, 1000,
                   "Workloads that may wait for a restarted pod at the same time; one "
                   "namespace gets up to half",
                   with(&Settings::set_max_recovering_workloads));
}

std::shared_ptr<const v1::Settings> SettingsInForce(v1::Settings settings, const Options& options) {
  const Options all;
  for (const std::string& api : all.apis) {
    if (!options.apis.contains(api)) settings.add_disabled_apis(api);
  }
  settings.set_vpa_namespace(options.vpa_namespace);
  for (const std::string& ns : options.ignored_vpa_namespaces)
    settings.add_ignored_vpa_namespaces(ns);
  return std::make_shared<v1::Settings>(settings::Faster(std::move(settings), options.time_scale));
}

}  // namespace snug::runtime
