#include "libs/runtime/flags.h"

#include <algorithm>
#include <iostream>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include "libs/base/redact.h"
#include "libs/base/status.h"

namespace snug::runtime {
namespace {

template <typename Number>
Flags::Setter InRange(std::function<void(Number)> set, Number min, Number max,
                      bool (*parse)(absl::string_view, Number*), const char* what) {
  return [=, set = std::move(set)](const std::string& text) {
    Number value{};
    const bool valid = parse(text, &value) && value >= min && value <= max;
    if (!valid) return Invalid("\"", text, "\" is not ", what, " from ", min, " to ", max);
    set(value);
    return absl::OkStatus();
  };
}

template <typename Value>
std::function<void(Value)> Assign(Value& variable) {
  return [&variable](Value value) { variable = value; };
}

}  // namespace

struct Flags::Parser {
  explicit Parser(const std::string& name)
      : program(name), root(std::make_unique<CLI::App>("", name)), app(*root) {}
  Parser(Parser& parent, const std::string& name)
      : program(absl::StrCat(parent.program, " ", name)), app(*parent.app.add_subcommand(name)) {}

  // Such as "snug-sandbox up".
  const std::string program;
  // Null for a command, whose App belongs to the program's.
  const std::unique_ptr<CLI::App> root;
  CLI::App& app;
  std::map<std::string, std::unique_ptr<Flags>> commands;
};

Flags::Flags(const std::string& program, const std::string& summary)
    : Flags(std::make_unique<Parser>(program), summary) {}

Flags::Flags(std::unique_ptr<Parser> parser, const std::string& summary)
    : parser_(std::move(parser)) {
  parser_->app.description(summary);
  parser_->app.set_version_flag("--version", absl::StrCat(parser_->program, " ", Version()),
                                "Print the version and exit");
  parser_->app.formatter(std::make_shared<CLI::Formatter>());
  parser_->app.get_formatter()->column_width(36);
}

Flags::~Flags() = default;

void Flags::Add(const std::string& name, const std::string& type, const std::string& shown_default,
                const std::string& help, Setter set) {
  const auto set_all = [name, set = std::move(set)](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      if (const absl::Status status = set(text); !status.ok()) {
        throw CLI::ValidationError(name, std::string(status.message()));
      }
    }
    return true;
  };
  parser_->app.add_option(name, set_all, help)
      ->type_name(type)
      ->default_str(shown_default)
      ->take_all();
}

void Flags::Add(const std::string& name, bool& value, const std::string& help) {
  parser_->app.add_flag(name, value, help);
}

void Flags::Add(const std::string& name, std::string& value, const std::string& help) {
  Add(name, "TEXT", value, help, [&value](const std::string& text) {
    value = text;
    return absl::OkStatus();
  });
}

void Flags::Add(const std::string& name, Address& value, const std::string& help) {
  Add(name, "HOST:PORT", value.ToString(), help, [&value](const std::string& text) -> absl::Status {
    SNUG_ASSIGN_OR_RETURN(value, ParseAddress(text));
    return absl::OkStatus();
  });
}

void Flags::Add(const std::string& name, absl::Duration& value, const std::string& help) {
  AddDuration(name, value, help, Assign(value));
}

void Flags::Add(const std::string& name, int64_t& value, int64_t min, int64_t max,
                const std::string& help) {
  AddInteger(name, value, min, max, help, Assign(value));
}

void Flags::Add(const std::string& name, double& value, double min, double max,
                const std::string& help) {
  AddNumber(name, value, min, max, help, Assign(value));
}

void Flags::AddBool(const std::string& name, const std::string& help,
                    std::function<void(bool)> set) {
  parser_->app.add_flag_function(
      name, [set = std::move(set)](int64_t count) { set(count > 0); }, help);
}

void Flags::AddDuration(const std::string& name, absl::Duration initial, const std::string& help,
                        std::function<void(absl::Duration)> set) {
  Add(name, "DURATION", absl::FormatDuration(initial), help,
      [set = std::move(set)](const std::string& text) {
        absl::Duration value;
        if (!absl::ParseDuration(text, &value) || value < absl::Seconds(1) ||
            value == absl::InfiniteDuration())
          return Invalid("\"", text, "\" is not a duration of 1s or more, such as 30s or 24h");
        set(value);
        return absl::OkStatus();
      });
}

void Flags::AddInteger(const std::string& name, int64_t initial, int64_t min, int64_t max,
                       const std::string& help, std::function<void(int64_t)> set) {
  Add(name, "N", absl::StrCat(initial), help,
      InRange(std::move(set), min, max, &absl::SimpleAtoi<int64_t>, "a whole number"));
}

void Flags::AddNumber(const std::string& name, double initial, double min, double max,
                      const std::string& help, std::function<void(double)> set) {
  Add(name, "NUMBER", absl::StrCat(initial), help,
      InRange(std::move(set), min, max, &absl::SimpleAtod, "a number"));
}

void Flags::AddRest(const std::string& name, std::vector<std::string>& values,
                    const std::string& help) {
  parser_->app.add_option(name, values, help)->type_name("");
}

void Flags::SetFooter(const std::string& text) { parser_->app.footer(text); }

Flags& Flags::AddCommand(const std::string& name, const std::string& summary) {
  parser_->app.require_subcommand(1);
  parser_->app.get_formatter()->column_width(21);
  std::unique_ptr<Flags>& command = parser_->commands[name];
  command.reset(new Flags(std::make_unique<Parser>(*parser_, name), summary));
  // CLI11 copies the program's footer.
  command->SetFooter("");
  return *command;
}

void Flags::Hide() { parser_->app.group(""); }

const Flags* Flags::CommandIn(const std::vector<std::string>& words) const {
  const size_t at = FindOperand(words);
  if (at == words.size()) return nullptr;
  const auto found = parser_->commands.find(words[at]);
  return found == parser_->commands.end() ? nullptr : found->second.get();
}

size_t Flags::FindOperand(const std::vector<std::string>& words) const {
  std::map<std::string, bool> takes_value;
  for (const auto& [name, command] : parser_->commands) takes_value.merge(command->Names());
  size_t at = 0;
  while (at < words.size() && words[at].starts_with('-')) at += takes_value[words[at]] ? 2U : 1U;
  return std::min(at, words.size());
}

std::map<std::string, bool> Flags::Names() const {
  std::map<std::string, bool> names;
  for (const CLI::Option* option : parser_->app.get_options()) {
    const bool takes_value = option->get_items_expected_max() > 0;
    for (const std::string& name : option->get_snames()) names["-" + name] = takes_value;
    for (const std::string& name : option->get_lnames()) names["--" + name] = takes_value;
  }
  return names;
}

std::optional<int> Flags::Parse(int argc, const char* const* argv) {
  return Parse(std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
}

std::optional<int> Flags::Parse(std::vector<std::string> words) {
  const Flags* command = CommandIn(words);
  const auto refuse = [&](const std::string& why) {
    Fail((command == nullptr ? this : command)->parser_->program, Invalid(why, " (see --help)"));
    return 2;
  };
  const auto operand = words.begin() + static_cast<ptrdiff_t>(FindOperand(words));
  if (command != nullptr) {
    // CLI11 passes flags up from a command to its program but never down, so the command goes
    // first.
    std::rotate(words.begin(), operand, operand + 1);
  } else if (!parser_->commands.empty() && operand != words.end()) {
    return refuse(absl::StrCat("\"", *operand, "\" is not a command"));
  }
  try {
    // CLI11 takes words from the back.
    parser_->app.parse(std::vector(words.rbegin(), words.rend()));
    return std::nullopt;
  } catch (const CLI::Success& request) {
    return parser_->app.exit(request);
  } catch (const CLI::ParseError& error) {
    return refuse(error.what());
  }
}

const char* Version() { return SNUG_VERSION; }

int Fail(const std::string& program, const absl::Status& status) {
  std::cerr << program << ": "
            << absl::StrReplaceAll(WithoutPasswords(status.message()), {{"\n", " "}, {"\r", ""}})
            << '\n';
  return 1;
}

}  // namespace snug::runtime
