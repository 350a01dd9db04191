#pragma once

#include <list>
#include <string>
#include <vector>

#include "cli/cluster/session.h"
#include "cli/commands/commands.h"

namespace snug::cli {

// The plugin's parser, with every command and its flags.
class CommandLine {
 public:
  struct Entry {
    Entry(const Command& described, runtime::Flags& program);

    const Command& command;
    runtime::Flags& flags;
    Session session;
    const Action action;
  };

  CommandLine();

  runtime::Flags& flags() { return flags_; }
  // The command that `words` name, or null. They need not be a finished line.
  Entry* Find(const std::vector<std::string>& words);

 private:
  runtime::Flags flags_;
  // Flags point into the entries, so those must not move.
  std::list<Entry> entries_;
};

}  // namespace snug::cli
