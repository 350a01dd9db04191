#include "cli/commands/command_line.h"

#include <absl/strings/str_cat.h>

namespace snug::cli {

CommandLine::Entry::Entry(const Command& described, runtime::Flags& program)
    : command(described),
      flags(program.AddCommand(std::string(command.name), absl::StrCat(command.summary, "."))),
      action(command.define(flags, session)) {
  flags.SetFooter(absl::StrCat("Examples:", command.examples));
}

CommandLine::CommandLine()
    : flags_(kProgram, "Snug keeps what pods reserve close to what they need.") {
  for (const Command& command : Commands()) entries_.emplace_back(command, flags_);
  flags_.SetFooter(R"(To begin:
  kubectl label namespace shop snug.dev/mode=recommend
  kubectl snug report -n shop

Each command takes --help. Exit codes: 0 done, 1 failed, 2 a wrong command line, and 3 if what the
command found needs attention.)");
}

CommandLine::Entry* CommandLine::Find(const std::vector<std::string>& words) {
  const runtime::Flags* named = flags_.CommandIn(words);
  for (Entry& entry : entries_) {
    if (&entry.flags == named) return &entry;
  }
  return nullptr;
}

}  // namespace snug::cli
