#include <iostream>

#include "cli/commands/command_line.h"
#include "cli/commands/completion.h"
#include "libs/os/files.h"
#include "libs/telemetry/log.h"

namespace snug::cli {
namespace {

Exit Fail(const absl::Status& status) {
  runtime::Fail(kProgram, absl::UnknownError(Printable(status.message())));
  return IsMisuse(status) ? Exit::kMisused : Exit::kFailed;
}

Exit Run(const Action& action, Session& session) {
  log::Configure(kProgram, log::Level::kError, log::Format::kText);
  const absl::StatusOr<Exit> exit = action();
  session.terminal().EndProgress();
  if (!exit.ok()) return Fail(exit.status());
  if (!std::cout.flush()) return Fail(os::ErrnoStatus("writing the output"));
  session.PrintNotes();
  return *exit;
}

// kubectl's users also write `help COMMAND` and `version`, or nothing at all.
std::vector<std::string> WithHelpAsFlags(std::vector<std::string> words) {
  if (words.empty()) return {"--help"};
  if (words.front() == "version") return {"--version"};
  if (words.front() == "help") words.front() = "--help";
  return words;
}

Exit Main(const os::Path& program, std::vector<std::string> words) {
  if (program.filename() == kCompleter) words.insert(words.begin(), kCompleteCommand);
  if (!words.empty() && words.front() == kCompleteCommand) {
    std::cout << Complete({words.begin() + 1, words.end()});
    return Exit::kDone;
  }
  CommandLine line;
  if (const std::optional<int> code = line.flags().Parse(WithHelpAsFlags(words)))
    return static_cast<Exit>(*code);
  CommandLine::Entry& chosen = *line.Find(words);
  return Run(chosen.action, chosen.session);
}

}  // namespace
}  // namespace snug::cli

int main(int argc, char** argv) {
  return static_cast<int>(snug::cli::Main(argv[0], {argv + 1, argv + argc}));
}
