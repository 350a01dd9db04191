#pragma once

#include <functional>
#include <span>

#include <absl/status/statusor.h>

#include "libs/runtime/flags.h"

namespace snug::cli {

class Session;
struct Prices;

inline constexpr const char* kProgram = "kubectl-snug";

enum class Exit : uint8_t {
  kDone = 0,
  kFailed = 1,
  kMisused = 2,
  // The command ran, and what it found needs attention.
  kAttention = 3,
};

// An error in the command line, as opposed to one in the work.
absl::Status Misuse(absl::string_view message);
bool IsMisuse(const absl::Status& status);

// A command adds its flags, and returns what to do once they are parsed.
using Action = std::function<absl::StatusOr<Exit>()>;

void AddPriceFlags(runtime::Flags& flags, Prices& prices);

Action DefineSimulate(runtime::Flags& flags, Session& session);
Action DefineReport(runtime::Flags& flags, Session& session);
Action DefineExplain(runtime::Flags& flags, Session& session);
Action DefineHistory(runtime::Flags& flags, Session& session);
Action DefineDiff(runtime::Flags& flags, Session& session);
Action DefineQuota(runtime::Flags& flags, Session& session);
Action DefineStatus(runtime::Flags& flags, Session& session);
Action DefineFreeze(runtime::Flags& flags, Session& session);
Action DefineUnfreeze(runtime::Flags& flags, Session& session);
Action DefinePause(runtime::Flags& flags, Session& session);
Action DefineResume(runtime::Flags& flags, Session& session);
Action DefineRevert(runtime::Flags& flags, Session& session);
Action DefinePrepareUninstall(runtime::Flags& flags, Session& session);
Action DefineReplay(runtime::Flags& flags, Session& session);
Action DefineCompletion(runtime::Flags& flags, Session& session);

struct Command {
  absl::string_view name;
  absl::string_view summary;
  absl::string_view examples;
  Action (*define)(runtime::Flags& flags, Session& session);
};

std::span<const Command> Commands();

}  // namespace snug::cli
