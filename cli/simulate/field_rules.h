#pragma once

#include <cstdint>
#include <span>

#include <absl/status/status.h>

#include "libs/base/json.h"

namespace snug::cli {

// What a field of a manifest must be. Json reads a value of another type as zero, which is right
// only for what the API server has checked.
struct FieldRule {
  enum class Type : uint8_t {
    kText,
    kName,
    kBoolean,
    // Whole numbers of 32 bits: from zero, and from one.
    kCount,
    kPositive,
    kCountOrPercent,
    // Not negative.
    kQuantity,
    // Also small enough to add up.
    kAmount,
  };

  // Keys with dots between them. "[]" stands for each item of a list, and "*" for each member.
  absl::string_view path;
  Type type = Type::kText;
  // Wherever the field before the last is present.
  bool required = false;
  // The texts that it may have, if not any.
  absl::string_view choices = "";
};

// An error begins with the field's path, which is `prefix` at `root`.
absl::Status CheckFields(Json root, std::span<const FieldRule> rules,
                         const std::string& prefix = "");

}  // namespace snug::cli
