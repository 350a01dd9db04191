#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "libs/kube/input_budget.h"

namespace snug::kube {

struct YamlNode {
  enum class Type : uint8_t { kNull, kScalar, kList, kMapping };
  // An alias shares the node of its anchor. There are no cycles.
  using Pointer = std::shared_ptr<const YamlNode>;

  Type type = Type::kNull;
  // A scalar without quotes or a tag, which may therefore be a number or a boolean.
  bool plain = false;
  size_t line = 0;
  std::string text;
  // In a mapping, keys and values take turns.
  std::vector<Pointer> children;

  // Follows the merge key "<<". A member that is missing reads as null. Of a key that is repeated,
  // the last counts, as it does for kubectl.
  const YamlNode& operator[](absl::string_view key) const;
};

// Returns each document. An alias costs as much as a copy of its anchor would, so a walk over the
// result is within the budget too. An error names the line and the cause.
absl::StatusOr<std::vector<YamlNode::Pointer>> ParseYaml(absl::string_view text,
                                                         InputBudget& budget);

}  // namespace snug::kube
