#include <iostream>

#include <absl/strings/str_format.h>

#include "cli/cluster/session.h"
#include "cli/commands/commands.h"
#include "cli/commands/completion.h"
#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::cli {
namespace {

void PrintHelp() {
  std::cout << "Snug keeps what pods reserve close to what they need.\n\n"
               "Usage: kubectl snug COMMAND [FLAGS]\n\n";
  for (const Command& command : Commands())
    std::cout << absl::StrFormat("  %-19s%s\n", command.name, command.summary);
  std::cout << R"(
To begin:
  kubectl label namespace shop snug.dev/mode=recommend
  kubectl snug report -n shop

Each command takes --help. Exit codes: 0 done, 1 failed, 2 a wrong command line, and 3 if what the
command found needs attention.
)";
}

Exit Fail(const absl::Status& status) {
  runtime::Fail(kProgram, absl::UnknownError(Printable(status.message())));
  return IsMisuse(status) ? Exit::kMisused : Exit::kFailed;
}

Exit Run(const Command& command, const std::vector<std::string>& arguments) {
  runtime::Flags flags(absl::StrCat(kProgram, " ", command.name),
                       absl::StrCat(command.summary, "."));
  flags.SetFooter(absl::StrCat("Examples:", command.examples));
  Session session;
  const Action action = command.define(flags, session);
  std::vector<const char*> argv = {kProgram};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  if (const std::optional<int> code = flags.Parse(static_cast<int>(argv.size()), argv.data()))
    return static_cast<Exit>(*code);

  log::Configure(kProgram, log::Level::kError, log::Format::kText);
  const absl::StatusOr<Exit> exit = action();
  session.terminal().EndProgress();
  if (!exit.ok()) return Fail(exit.status());
  if (!std::cout.flush()) return Fail(os::ErrnoStatus("writing the output"));
  session.PrintNotes();
  return *exit;
}

Exit Main(const os::Path& program, std::vector<std::string> arguments) {
  if (program.filename() == kCompleter) arguments.insert(arguments.begin(), kCompleteCommand);
  if (!arguments.empty() && arguments.front() == kCompleteCommand) {
    std::cout << Complete({arguments.begin() + 1, arguments.end()});
    return Exit::kDone;
  }
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  if (const Command* command = TakeCommand(arguments)) return Run(*command, arguments);
  const std::string first = arguments.empty() ? "--help" : arguments.front();
  if (first == "--version" || first == "version") {
    std::cout << kProgram << ' ' << runtime::Version() << '\n';
  } else if (first == "--help" || first == "-h") {
    PrintHelp();
  } else {
    return Fail(Misuse(absl::StrCat("\"", first, "\" is not a command (see --help)")));
  }
  return Exit::kDone;
}

}  // namespace
}  // namespace snug::cli

int main(int argc, char** argv) {
  return static_cast<int>(snug::cli::Main(argv[0], {argv + 1, argv + argc}));
}
