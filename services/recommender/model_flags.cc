#include "services/recommender/model_flags.h"

#include <absl/strings/numbers.h>

#include "libs/base/status.h"
#include "libs/forecast/levels.h"

namespace snug::recommender {
namespace {

using forecast::kLargestAmount;
using forecast::kMebibyte;

void AddResourceFlags(runtime::Flags& flags, const std::string& name,
                      forecast::ResourceSettings& settings) {
  flags.Add("--target-" + name + "-percentile", settings.target_percentile, 0, 1,
            "Model vpa: percentile behind the target");
  flags.Add("--recommendation-lower-bound-" + name + "-percentile", settings.lower_percentile, 0, 1,
            "Model vpa: percentile behind the lower bound");
  flags.Add("--recommendation-upper-bound-" + name + "-percentile", settings.upper_percentile, 0, 1,
            "Model vpa: percentile behind the upper bound");
  flags.Add("--" + name + "-histogram-decay-half-life", settings.half_life,
            "Model vpa: age at which a sample weighs half");
  flags.Add("--confidence-interval-" + name, settings.confidence_interval,
            "Model vpa: history at which the upper bound is twice its percentile");
  flags.Add("--container-recommendation-max-allowed-" + name, "QUANTITY", "",
            "Cap where a VPA has no maxAllowed",
            [&settings](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(settings.max_allowed, Quantity::Parse(text));
              return settings.max_allowed < Quantity() ? Invalid("\"", text, "\" is negative")
                                                       : absl::OkStatus();
            });
}

}  // namespace

void AddModelFlags(runtime::Flags& flags, forecast::Settings& settings) {
  flags.Add("--model", "snug|vpa", "snug", "Snug's own model, or upstream VPA's",
            [&settings](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(settings.model, forecast::ParseModel(text));
              return absl::OkStatus();
            });
  flags.Add("--recommendation-margin-fraction", settings.margin, 0, 100,
            "Model vpa: added on top of each percentile");
  AddResourceFlags(flags, "cpu", settings.cpu);
  AddResourceFlags(flags, "memory", settings.memory);
  flags.Add(
      "--pod-recommendation-min-cpu-millicores", "N", "",
      "Least CPU advised for a pod. Unset: 5 if that grows no container; model vpa: 25",
      [&settings](const std::string& text) {
        int64_t millicores = 0;
        if (!absl::SimpleAtoi(text, &millicores) || millicores < 0 || millicores > kLargestAmount)
          return Invalid("\"", text, "\" is not a whole number from 0 to ", kLargestAmount);
        settings.cpu.pod_minimum = millicores;
        return absl::OkStatus();
      });
  flags.Add("--pod-recommendation-min-memory-mb", "N", "",
            "Least memory advised for a pod, in MiB. Unset: 16 if that grows no container; "
            "model vpa: 250",
            [&settings](const std::string& text) {
              uint32_t mebibytes = 0;
              if (!absl::SimpleAtoi(text, &mebibytes))
                return Invalid("\"", text, "\" is not a whole number of MiB");
              settings.memory.pod_minimum = mebibytes * kMebibyte;
              return absl::OkStatus();
            });
  flags.Add("--round-cpu-millicores", settings.cpu.round_up_to, 1, kLargestAmount,
            "Round CPU advice up to a multiple of this");
  flags.Add("--round-memory-bytes", settings.memory.round_up_to, 1, kLargestAmount,
            "Round memory advice up to a multiple of this");
  flags.Add("--cpu-integer-post-processor-enabled", settings.allow_whole_cpus,
            "Advise whole CPUs where a VPA's annotation asks for them");
  flags.Add("--memory-aggregation-interval", settings.memory_window,
            "The unit of --memory-aggregation-interval-count. Model vpa also takes one memory peak "
            "per pod and interval");
  flags.Add("--memory-aggregation-interval-count", settings.window_count, 1, 10'000,
            "For this many intervals, an OOM kill counts and an idle history is kept");
  flags.Add("--oom-bump-up-ratio", settings.oom_bump_ratio, 1, 100,
            "An OOM kill counts as a peak this many times higher. Model snug: not one at a limit");
  flags.Add(
      "--oom-min-bump-up-bytes", settings.oom_min_bump_bytes, 0, kLargestAmount,
      "An OOM kill counts as a peak at least this much higher. Model snug: not one at a limit");
}

}  // namespace snug::recommender
