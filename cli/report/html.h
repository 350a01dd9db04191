#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/string_view.h>

#include "cli/report/amounts.h"

// What the HTML pages have in common.
namespace snug::cli {

// For an element's text, or a quoted attribute.
std::string Escape(absl::string_view text);

// Replaces each placeholder with its markup. `{{style}}` and `{{tables script}}` are always known.
std::string FillPage(absl::string_view page,
                     std::vector<std::pair<absl::string_view, absl::string_view>> markup);

// A sortable table whose headings are taken from its first row.
class Sheet {
 public:
  void BeginRow();
  // The next columns share a heading.
  void Group(absl::string_view title);
  void Markup(absl::string_view title, const std::string& markup);
  void Text(absl::string_view title, absl::string_view text) { Markup(title, Escape(text)); }
  void Number(absl::string_view title, double value, absl::string_view text,
              absl::string_view style = "");
  void Amount(absl::string_view title, const std::optional<Amounts>& amounts, Resource resource);
  void Difference(absl::string_view title, double amount, Resource resource,
                  absl::string_view style);

  std::string ToHtml() const;

 private:
  void Heading(absl::string_view title, absl::string_view style);

  int rows_ = 0;
  std::vector<std::pair<std::string, int>> groups_;
  std::string headings_;
  std::string body_;
};

}  // namespace snug::cli
