#pragma once

#include <cstddef>
#include <stop_token>
#include <string>

#include "libs/os/input_file.h"

namespace snug::kube {

// The limits on kubeconfigs and on manifests. All files that are read together share one budget.
class InputBudget {
 public:
  static constexpr size_t kMostFiles = 1000;
  static constexpr size_t kMostMebibytes = 16;
  // Keys, scalars, lists and mappings.
  static constexpr size_t kMostValues = 500'000;
  static constexpr size_t kDeepest = 64;

  struct Cost {
    size_t values = 0;
    size_t bytes = 0;
    // How many lists and mappings are open at once. It does not add up.
    size_t depth = 0;
  };

  // `of` is a literal that completes "the limit for".
  explicit InputBudget(const char* of) : size_{.mebibytes = kMostMebibytes, .of = of} {}

  // An error begins with the path.
  absl::StatusOr<std::string> Read(const os::Path& path, const std::stop_token& stop = {});
  // An error names the limit that has been passed.
  absl::Status Spend(const Cost& cost);

 private:
  os::SizeLimit size_;
  size_t files_ = 0;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

}  // namespace snug::kube
