#include "libs/factors/field_step.h"

#include <algorithm>

#include "libs/apis/fields.h"
#include "libs/base/field_path.h"
#include "libs/base/status.h"
#include "libs/factors/factor.h"

namespace snug::factors {
namespace {

constexpr int64_t kMebibyte = 1 << 20;

Quantity Whole(int64_t units) { return Quantity::FromUnits(units, Notation::kDecimal); }

// Exact, then cut to the precision of the field's notation.
Quantity Multiply(const Field& field, const Quantity& factor) {
  const auto times = [&](int64_t amount) {
    return Saturate(amount * factor.nanos() / kNanosPerUnit);
  };
  const Notation notation = field.value.notation();
  if (field.is_number) return Whole(times(field.value.Millis()) / 1000);
  if (notation == Notation::kDecimal) return Quantity::FromMillis(times(field.value.Millis()));
  const int64_t step = notation == Notation::kBinary ? kMebibyte : 1;
  return Quantity::FromUnits(times(field.value.Units()) / step * step, notation);
}

Quantity Clamp(const v1::FieldPolicy& policy, const Field& field, const Quantity& value) {
  Quantity min = FromProto(policy.min());
  Quantity max = FromProto(policy.max());
  if (field.is_number) {
    min = Whole(min.Units());
    max = Whole(Saturate(max.nanos() / kNanosPerUnit));
  }
  return std::max(std::min(value, max), min).AsStored();
}

}  // namespace

absl::StatusOr<Field> ReadField(Json object, const std::string& path) {
  SNUG_ASSIGN_OR_RETURN(const FieldPath parsed, FieldPath::Parse(path));
  const std::optional<FieldPath::Found> found = parsed.Find(object);
  if (!found) return Invalid("there is no ", path);
  const absl::StatusOr<Quantity> value = apis::ReadQuantity(found->value);
  if (!value.ok()) return Invalid(path, " is not a number or a quantity");
  return Field{.pointer = found->pointer, .value = *value, .is_number = !found->value.IsString()};
}

FieldStep StepField(const v1::FieldPolicy& policy, const v1::ScaledField& stored,
                    const Field& field, const std::optional<Quantity>& factor, double time_scale,
                    absl::Time now) {
  const int64_t second = absl::ToUnixSeconds(now);
  const auto window = [&](int64_t millis) {
    return absl::ToInt64Seconds(absl::Milliseconds(millis) / time_scale);
  };
  const int64_t up_window = window(policy.up_window_millis());
  const int64_t down_window = window(policy.down_window_millis());

  FieldStep step{.entry = stored};
  v1::ScaledField& entry = step.entry;
  *entry.mutable_current() = ToProto(field.value);
  // A new entry may scale at once.
  if (entry.last_up_unix_seconds() == 0) entry.set_last_up_unix_seconds(second - up_window - 1);
  if (entry.last_down_unix_seconds() == 0)
    entry.set_last_down_unix_seconds(second - down_window - 1);
  if (const Quantity desired = FromProto(entry.desired()); !desired.IsZero()) {
    *entry.mutable_desired() = ToProto(Clamp(policy, field, desired));
  }
  if (!factor) return step;

  const Quantity product = Multiply(field, *factor);
  const Quantity desired = Clamp(policy, field, product);
  const bool up = *factor > Whole(1);
  const bool down = *factor < Whole(1);
  if ((policy.never_up() && (up || desired > field.value)) ||
      (policy.never_down() && (down || desired < field.value)))
    return step;
  if (desired != product) {
    step.clamped = absl::StrCat(
        "desiredValue(", product.ToString(),
        desired > product ? ") is smaller than min allowed value, so use min allowed instead of it"
                          : ") is bigger than max allowed value, so use max allowed instead of it");
  }
  if ((up && entry.last_up_unix_seconds() + up_window >= second) ||
      (down && entry.last_down_unix_seconds() + down_window >= second)) {
    step.blocked = absl::StrCat(policy.name(), up ? " cannot upscale" : " cannot downscale");
    return step;
  }
  if (up) entry.set_last_up_unix_seconds(second);
  if (down) entry.set_last_down_unix_seconds(second);
  entry.set_factor(FormatFactor(factor->ToDouble()));
  *entry.mutable_desired() = ToProto(desired);
  return step;
}

}  // namespace snug::factors
