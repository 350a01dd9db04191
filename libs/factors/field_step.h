#pragma once

#include <optional>
#include <string>

#include <absl/time/time.h>

#include "libs/base/json.h"
#include "libs/resources/quantity.h"
#include "snug/v1/factors.pb.h"

namespace snug::factors {

// A numeric field as it is in an object.
struct Field {
  std::string pointer;
  Quantity value;
  // It is a JSON number, and so stays a whole one.
  bool is_number = false;
};

absl::StatusOr<Field> ReadField(Json object, const std::string& path);

struct FieldStep {
  v1::ScaledField entry;
  // Both are for conditions, and may be empty.
  std::string clamped;
  std::string blocked;
};

// Multiplies the field by the factor, if there is one and its direction's window has passed.
// `stored` is the field's entry so far. Windows are `time_scale` times shorter.
FieldStep StepField(const v1::FieldPolicy& policy, const v1::ScaledField& stored,
                    const Field& field, const std::optional<Quantity>& factor, double time_scale,
                    absl::Time now);

}  // namespace snug::factors
