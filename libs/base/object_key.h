#pragma once

#include <compare>
#include <string>

namespace snug {

// Names an object within its kind.
struct ObjectKey {
  std::string ns;
  std::string name;

  std::string ToString() const { return ns.empty() || name.empty() ? ns + name : ns + "/" + name; }
  friend auto operator<=>(const ObjectKey&, const ObjectKey&) = default;
};

}  // namespace snug
