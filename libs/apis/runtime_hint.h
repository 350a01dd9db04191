#pragma once

#include <cstdint>

#include <absl/container/inlined_vector.h>
#include <absl/strings/string_view.h>

#include "snug/v1/pod.pb.h"

namespace snug::apis {

// How a container is started, in either encoding. It borrows the text, which may hold secrets.
struct Launch {
  enum class Source : uint8_t { kLiteral, kMemoryLimit, kHidden };
  struct Variable {
    absl::string_view name;
    absl::string_view value;
    Source source = Source::kLiteral;
  };

  absl::string_view image;
  absl::InlinedVector<absl::string_view, 4> command;
  absl::InlinedVector<absl::string_view, 16> args;
  absl::InlinedVector<Variable, 32> env;
};

// The `resourceFieldRef` of a variable's `valueFrom`. It is empty for any other source.
struct ResourceField {
  absl::string_view container;
  absl::string_view resource;
  absl::string_view divisor;
};
Launch::Source SourceOf(const ResourceField& field, absl::string_view own_container);

// The kind is unspecified if nothing suggests a runtime. A setting that cannot be read gives an
// unknown heap.
v1::RuntimeHint RuntimeOf(const Launch& launch);

}  // namespace snug::apis
