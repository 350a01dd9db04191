#pragma once

#include <sys/types.h>

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/os/files.h"

namespace snug::os {

// Runs without a shell. A program named without a slash is looked up on PATH.
struct Command {
  std::vector<std::string> argv;
  std::map<std::string, std::string> env;  // Added to this process's own.
};

struct Outcome {
  int exit_code = 0;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

struct RunOptions {
  std::string input;
  absl::Duration timeout = absl::Minutes(1);
  std::stop_token stop;
  // For standard output, and again for standard error.
  size_t most_output_mebibytes = 128;
};

// Waits for the command. A non-zero exit code is no error; at the timeout or stop it is killed.
// So it is if it prints too much, and the error is then ResourceExhausted.
absl::StatusOr<Outcome> Run(const Command& command, const RunOptions& options = {});

// Starts the command in a session of its own, with its output appended to `log`.
absl::StatusOr<pid_t> Spawn(const Command& command, const Path& log,
                            const Descriptor& input = Descriptor());

}  // namespace snug::os
