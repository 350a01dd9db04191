#include "cli/report/amounts.h"

#include <cmath>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>

namespace snug::cli {
namespace {

// In the small unit, unless the amount is large, or whole in the large one.
std::string InUnits(double small, double per_large, const char* small_unit,
                    const char* large_unit) {
  constexpr double kLarge = 10;
  const double large = std::round(small) / per_large;
  if (large < kLarge && large != std::floor(large))
    return absl::StrFormat("%.0f%s", small, small_unit);
  return absl::StrCat(absl::StripSuffix(absl::StrFormat("%.1f", large), ".0"), large_unit);
}

std::string ShowSize(Resource resource, double amount) {
  constexpr double kKibi = 1024;
  if (resource == Resource::kCpu) return InUnits(amount * 1000, 1000, "m", "");
  if (std::round(amount) == 0) return "0";
  if (amount < kKibi * kKibi) return absl::StrCat(std::ceil(amount / kKibi), "Ki");
  if (amount < kGibibyte * kKibi) return InUnits(amount / kKibi / kKibi, kKibi, "Mi", "Gi");
  return InUnits(amount / kGibibyte, kKibi, "Gi", "Ti");
}

}  // namespace

Amounts Amounts::Of(const QuantityMap& quantities) {
  Amounts amounts;
  for (const Resource resource : kResources)
    amounts[resource] = Find(quantities, NameOf(resource)).value_or(Quantity()).ToDouble();
  return amounts;
}

void Accumulate(std::optional<Amounts>& sum, const std::optional<Amounts>& term) {
  if (term) sum = sum.value_or(Amounts()) += *term;
}

std::string Show(Resource resource, double amount) {
  const std::string size = ShowSize(resource, std::abs(amount));
  return amount < 0 && size != "0" ? "-" + size : size;
}

std::string ShowHours(Resource resource, double amount) {
  constexpr double kLarge = 100;
  const double hours = resource == Resource::kCpu ? amount : amount / kGibibyte;
  return absl::StrFormat("%.*f %s-hours", std::abs(hours) < kLarge ? 2 : 0, hours,
                         resource == Resource::kCpu ? "core" : "GiB");
}

std::string ShowLimits(const Amounts& limits) {
  const auto show = [&](Resource resource) {
    return limits[resource] > 0 ? Show(resource, limits[resource]) : "-";
  };
  return limits.IsZero() ? "-" : absl::StrCat(show(Resource::kCpu), "/", show(Resource::kMemory));
}

std::string Show(const std::optional<Amounts>& amounts) {
  if (!amounts) return "-";
  return absl::StrCat(Show(Resource::kCpu, amounts->cores), "/",
                      Show(Resource::kMemory, amounts->bytes));
}

}  // namespace snug::cli
