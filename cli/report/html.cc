#include "cli/report/html.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "cli/output/terminal.h"

namespace snug::cli {
namespace {

constexpr absl::string_view kStyle =
#include "page.css.inc"
    ;
constexpr absl::string_view kTablesScript =
#include "tables.js.inc"
    ;

// What is not known sorts below everything.
constexpr double kUnknown = -1e300;

}  // namespace

std::string Escape(absl::string_view text) {
  return absl::StrReplaceAll(
      Printable(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string FillPage(absl::string_view page,
                     std::vector<std::pair<absl::string_view, absl::string_view>> markup) {
  markup.emplace_back("{{style}}", kStyle);
  markup.emplace_back("{{tables script}}", kTablesScript);
  // In one pass, so that a name that looks like a placeholder stays as it is.
  return absl::StrReplaceAll(page, markup);
}

void Sheet::BeginRow() {
  ++rows_;
  body_ += "\n<tr>";
}

void Sheet::Group(absl::string_view title) {
  if (rows_ == 1) groups_.emplace_back(title, 0);
}

void Sheet::Markup(absl::string_view title, const std::string& markup) {
  Heading(title, "");
  absl::StrAppend(&body_, "<td>", markup);
}

void Sheet::Number(absl::string_view title, double value, absl::string_view text,
                   absl::string_view style) {
  Heading(title, "number");
  absl::StrAppendFormat(&body_, R"(<td data-value="%.15g" class="%s">%s)", value, style,
                        Escape(text));
}

void Sheet::Amount(absl::string_view title, const std::optional<Amounts>& amounts,
                   Resource resource) {
  amounts ? Number(title, (*amounts)[resource], Show(resource, (*amounts)[resource]))
          : Number(title, kUnknown, "-");
}

void Sheet::Difference(absl::string_view title, double amount, Resource resource,
                       absl::string_view style) {
  amount == 0 ? Number(title, 0, "-") : Number(title, amount, Show(resource, amount), style);
}

std::string Sheet::ToHtml() const {
  std::string groups;
  for (const auto& [title, columns] : groups_)
    absl::StrAppendFormat(&groups, R"(<th colspan="%d">%s)", columns, title);
  return absl::StrCat("<thead><tr>", groups, "<tr>", headings_, "</thead><tbody>", body_,
                      "</tbody>");
}

void Sheet::Heading(absl::string_view title, absl::string_view style) {
  if (rows_ != 1) return;
  ++groups_.back().second;
  absl::StrAppendFormat(&headings_, R"(<th scope="col" class="%s"><button>%s</button>)", style,
                        title);
}

}  // namespace snug::cli
