#include <array>
#include <iostream>

#include <absl/strings/str_format.h>

#include "libs/base/status.h"
#include "libs/runtime/flags.h"
#include "tools/cli/commands.h"

namespace snug::cli {
namespace {

struct Command {
  absl::string_view name;
  absl::string_view summary;
  int (*run)(int argc, const char* const* argv);
};

constexpr std::array kCommands{
    Command{"replay", "Show what Snug would have advised for past usage", RunReplay}};

int Main(int argc, const char* const* argv) {
  const absl::string_view name = argc > 1 ? argv[1] : "--help";
  for (const Command& command : kCommands) {
    if (name == command.name) return command.run(argc - 1, argv + 1);
  }
  if (name == "--version") {
    std::cout << kProgram << ' ' << runtime::Version() << '\n';
    return 0;
  }
  if (name != "--help" && name != "-h") {
    runtime::Fail(kProgram, Invalid("\"", name, "\" is not a command (see --help)"));
    return 2;
  }
  std::cout << "Usage: kubectl snug COMMAND\n\n";
  for (const Command& command : kCommands)
    std::cout << absl::StrFormat("  %-10s%s\n", command.name, command.summary);
  std::cout << "\nEach command takes --help.\n";
  return 0;
}

}  // namespace
}  // namespace snug::cli

int main(int argc, char** argv) { return snug::cli::Main(argc, argv); }
