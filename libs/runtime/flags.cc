#include "libs/runtime/flags.h"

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
  return [=](const std::string& text) {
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
  CLI::App app;
};

Flags::Flags(const std::string& program, const std::string& summary) : parser_(new Parser) {
  parser_->app.name(program);
  parser_->app.description(summary);
  parser_->app.set_version_flag("--version", absl::StrCat(program, " ", Version()),
                                "Print the version and exit");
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
  try {
    parser_->app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::Success& request) {
    return parser_->app.exit(request);
  } catch (const CLI::ParseError& error) {
    Fail(parser_->app.get_name(), Invalid(error.what(), " (see --help)"));
    return 2;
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
