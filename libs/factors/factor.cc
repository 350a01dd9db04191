#include "libs/factors/factor.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include "libs/apis/kinds.h"
#include "libs/base/field_path.h"
#include "libs/base/status.h"

namespace snug::factors {
namespace {

// Six decimals show nothing smaller, and products with anything larger could overflow.
constexpr double kSmallestFactor = 1e-6;
constexpr double kLargestFactor = 1e6;

bool IsUsable(double factor) { return factor >= kSmallestFactor && factor <= kLargestFactor; }

std::string WhyUnusable(const v1::ScaleFactor& factor, const std::optional<double>& peak,
                        bool confined) {
  if (!peak && confined) {
    return absl::StrCat("the query returned no samples; it sees only series with namespace=\"",
                        factor.meta().namespace_(),
                        "\", and what the recommender's --allow-factor-series adds");
  }
  if (!peak) return "the query returned no samples";
  if (IsUsable(*peak / factor.desired_value())) return "";
  return absl::StrCat("the query returned ", *peak,
                      ", which gives no factor from 0.000001 to 1000000");
}

}  // namespace

v1::ScaleFactorStatus NextStatus(const v1::ScaleFactor& factor,
                                 const absl::StatusOr<std::optional<double>>& peak, absl::Time now,
                                 bool confined) {
  v1::ScaleFactorStatus status = factor.status();
  Conditions conditions(status.conditions(), now);
  std::string unusable = factor.problem();
  if (unusable.empty()) SetOutcome(conditions, "QueryExist", std::string(peak.status().message()));
  if (unusable.empty() && peak.ok()) unusable = WhyUnusable(factor, *peak, confined);
  if (!unusable.empty() || peak.ok()) SetOutcome(conditions, "ValidRecommendValue", unusable);
  *status.mutable_conditions() = conditions.List();
  if (!unusable.empty() || !peak.ok()) return status;

  const double value = peak->value_or(0);
  const double desired = factor.desired_value();
  const bool negligible =
      std::abs(value - desired) * 100 < desired * static_cast<double>(factor.dead_band_percent());
  status.set_value(FormatFactor(value));
  status.set_factor(FormatFactor(negligible ? 1 : value / desired));
  status.set_updated_unix_seconds(absl::ToUnixSeconds(now));
  return status;
}

absl::StatusOr<Quantity> ReadFactor(Json object, const std::string& path) {
  SNUG_ASSIGN_OR_RETURN(const FieldPath parsed,
                        Annotate(FieldPath::Parse(path), "scaleFactorObject.field"));
  if (object["kind"].Text() == apis::kScaleFactor.name) {
    for (const Json condition : object["status"]["conditions"].Items()) {
      const absl::string_view type = condition["type"].Text();
      if (condition["status"].Text() == "false" &&
          (type == "QueryExist" || type == "ValidRecommendValue")) {
        return Invalid("the factor is not current, as its condition ", type, " is false");
      }
    }
  }
  const std::optional<FieldPath::Found> found = parsed.Find(object);
  if (!found) return Invalid("the factor's object has no ", path);
  const std::string text = found->value.IsString()
                               ? std::string(absl::StripAsciiWhitespace(found->value.Text()))
                               : found->value.Dump();
  const absl::StatusOr<Quantity> factor = Quantity::Parse(text);
  // A quantity without a suffix is a decimal number.
  if (!factor.ok() || absl::ascii_isalpha(static_cast<unsigned char>(text.back())) ||
      !IsUsable(factor->ToDouble())) {
    return Invalid(path, " is not a number from 0.000001 to 1000000");
  }
  return factor;
}

std::string FormatFactor(double factor) { return absl::StrFormat("%f", factor); }

void SetOutcome(Conditions& conditions, const std::string& type, const std::string& failure) {
  conditions.Set(type, failure.empty() ? "true" : "false", "", failure);
}

}  // namespace snug::factors
