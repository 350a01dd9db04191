#include "libs/controls/planning_flags.h"

#include <absl/strings/str_split.h>

#include "libs/base/status.h"

namespace snug::runtime {
namespace {

absl::Status ParseNodeSize(ResourceList& size, const std::string& text) {
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(part, absl::MaxSplits('=', 1));
    if (entry.first != "cpu" && entry.first != "memory")
      return Invalid("\"", text, "\" is not like cpu=30,memory=120Gi");
    SNUG_ASSIGN_OR_RETURN(size[entry.first], Quantity::Parse(entry.second));
    if (!size[entry.first].IsPositive()) return Invalid(entry.first, " must be above zero");
  }
  return absl::OkStatus();
}

}  // namespace

void PlanningOptions::AddTo(Flags& flags) {
  flags.Add("--max-node-size", "cpu=N,memory=N", "",
            "Where nodes come on demand: the most that one can give a new pod",
            [this](const std::string& text) { return ParseNodeSize(largest_node, text); });
  flags.Add("--max-allowed-cpu-boost", "QUANTITY", "",
            "The most CPU that a start-up boost gives a container",
            [this](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(const Quantity most, Quantity::Parse(text));
              if (most < Quantity()) return Invalid("must not be negative");
              if (most.IsPositive()) most_boosted_cpu = most.AsStored();
              return absl::OkStatus();
            });
  flags.Add("--resize-with-own-scheduler", resize_with_own_scheduler,
            "Also resize pods under an ElasticQuota that name a scheduler of their own");
}

PlanningView::PlanningView(bus::Mirrors& mirrors, const Controls& controls,
                           const runtime::PlanningOptions& options)
    : cluster_state::ClusterView(mirrors, [&controls] { return controls.Get(); }, options) {}

}  // namespace snug::runtime
