#include "tools/fit/constants.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "libs/base/status.h"

namespace snug::fit {

std::vector<Constant> ConstantsOf(forecast::Tuning& tuning) {
  forecast::Pricing& cpu = tuning.cpu;
  forecast::Pricing& memory = tuning.memory;
  return {{"cpu.fade", &cpu.fade, 0.5, 8},
          {"cpu.recent_weight", &cpu.recent_weight, 0.2, 20},
          {"cpu.recent_half_life", &cpu.recent_half_life, 1, 30},
          {"cpu.daily_weight", &cpu.daily_weight, 0.02, 2},
          {"cpu.ahead_half_life", &cpu.ahead_half_life, 0.1, 4},
          {"cpu.carry_over", &cpu.carry_over, 0.2, 1},
          {"cpu.blur", &cpu.blur, 0.004, 0.1},
          {"cpu.miss_price", &cpu.miss_price, 0.5, 30},
          {"cpu.shortfall_price", &cpu.shortfall_price, 0.5, 30},
          {"memory.fade", &memory.fade, 0.3, 4},
          {"memory.daily_weight", &memory.daily_weight, 0.01, 1},
          {"memory.ahead_half_life", &memory.ahead_half_life, 0.1, 4},
          {"memory.carry_over", &memory.carry_over, 0.1, 1},
          {"memory.blur", &memory.blur, 0.002, 0.05},
          {"memory.jumpy_blur", &memory.jumpy_blur, 0.005, 0.1},
          {"memory.leap_chance", &memory.leap_chance, 0.002, 0.1},
          {"memory.miss_price", &memory.miss_price, 10, 400},
          {"least_saving", &tuning.least_saving, 0.001, 0.2},
          {"least_saving_growth", &tuning.least_saving_growth, 1, 2},
          {"rise_share", &tuning.rise_share, 0.05, 1},
          {"busy_blur", &tuning.busy_blur, 0.02, 1},
          {"memory_weight", &tuning.memory_weight, 0.02, 2}};
}

absl::StatusOr<Constant> FindConstant(forecast::Tuning& tuning, absl::string_view name) {
  for (const Constant& constant : ConstantsOf(tuning)) {
    if (constant.name == name) return constant;
  }
  return Invalid("there is no constant \"", name, "\"");
}

absl::Status SetConstant(forecast::Tuning& tuning, absl::string_view assignment) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(assignment, absl::MaxSplits('=', 1));
  SNUG_ASSIGN_OR_RETURN(const Constant constant, FindConstant(tuning, parts.first));
  double value = 0;
  const bool fits =
      absl::SimpleAtod(parts.second, &value) && value >= constant.least && value <= constant.most;
  if (!fits) return Invalid(constant.name, " must be from ", constant.least, " to ", constant.most);
  *constant.value = value;
  return absl::OkStatus();
}

std::string FormatConstants(forecast::Tuning tuning) {
  return absl::StrJoin(ConstantsOf(tuning), ",", [](std::string* out, const Constant& constant) {
    absl::StrAppendFormat(out, "%s=%.3g", constant.name, *constant.value);
  });
}

}  // namespace snug::fit
