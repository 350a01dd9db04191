#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/time/time.h>

#include "libs/base/address.h"

namespace snug::runtime {

// A command line. Each flag writes to a variable that must outlive Parse, and whose value at the
// time of the call is the default.
class Flags {
 public:
  using Setter = std::function<absl::Status(const std::string&)>;

  Flags(const std::string& program, const std::string& summary);
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;
  ~Flags();

  void Add(const std::string& name, bool& value, const std::string& help);
  void Add(const std::string& name, std::string& value, const std::string& help);
  void Add(const std::string& name, Address& value, const std::string& help);
  // Must be a second or more.
  void Add(const std::string& name, absl::Duration& value, const std::string& help);
  void Add(const std::string& name, int64_t& value, int64_t min, int64_t max,
           const std::string& help);
  void Add(const std::string& name, double& value, double min, double max, const std::string& help);
  // The same, for what is not a plain variable, such as a field of a message.
  void AddBool(const std::string& name, const std::string& help, std::function<void(bool)> set);
  void AddDuration(const std::string& name, absl::Duration initial, const std::string& help,
                   std::function<void(absl::Duration)> set);
  void AddInteger(const std::string& name, int64_t initial, int64_t min, int64_t max,
                  const std::string& help, std::function<void(int64_t)> set);
  void AddNumber(const std::string& name, double initial, double min, double max,
                 const std::string& help, std::function<void(double)> set);
  // `set` is called for each occurrence. A name without dashes is a positional argument.
  void Add(const std::string& name, const std::string& type, const std::string& shown_default,
           const std::string& help, Setter set);
  // Any number of positional arguments.
  void AddRest(const std::string& name, std::vector<std::string>& values, const std::string& help);
  // Ends the help.
  void SetFooter(const std::string& text);

  // Adds a subcommand, and returns its flags, which live as long as these. Parse then requires one
  // command, whose flags may stand before it as well as after it.
  Flags& AddCommand(const std::string& name, const std::string& summary);
  // Leaves this command out of the program's help.
  void Hide();
  // The command that `words` name, or null. They need not be a finished line.
  const Flags* CommandIn(const std::vector<std::string>& words) const;

  // Each spelling of each flag, such as "-n" and "--namespace", and whether a value follows it.
  std::map<std::string, bool> Names() const;

  // Returns the exit code if the program should stop here: 0 after --help or --version, and 2 after
  // one line on standard error.
  std::optional<int> Parse(int argc, const char* const* argv);
  // The same, for the words after the program's name.
  std::optional<int> Parse(std::vector<std::string> words);

 private:
  struct Parser;
  Flags(std::unique_ptr<Parser> parser, const std::string& summary);
  // The index of the first word that is neither a flag nor a flag's value, or else their number.
  size_t FindOperand(const std::vector<std::string>& words) const;

  std::unique_ptr<Parser> parser_;
};

const char* Version();

// Prints "program: message" as one line on standard error, and returns the exit code 1.
int Fail(const std::string& program, const absl::Status& status);

}  // namespace snug::runtime
