#include "libs/kube/input_budget.h"

#include "libs/base/status.h"

namespace snug::kube {

absl::StatusOr<std::string> InputBudget::Read(const os::Path& path, const std::stop_token& stop) {
  if (++files_ > kMostFiles)
    return Invalid(path.string(), ": more than ", kMostFiles, " files, the limit for ", size_.of);
  SNUG_ASSIGN_OR_RETURN(std::string text, os::ReadInput(path, size_, stop));
  SNUG_RETURN_IF_ERROR(Annotate(Spend({.bytes = text.size()}), path.string()));
  return text;
}

absl::Status InputBudget::Spend(const Cost& cost) {
  values_ += cost.values;
  bytes_ += cost.bytes;
  if (cost.depth > kDeepest)
    return Invalid("nested more than ", kDeepest, " levels deep, the limit for ", size_.of);
  if (values_ > kMostValues)
    return Invalid("more than ", kMostValues, " values in all, the limit for ", size_.of);
  if (bytes_ > size_.bytes())
    return Invalid("more than ", size_.mebibytes, " MiB in all, the limit for ", size_.of);
  return absl::OkStatus();
}

}  // namespace snug::kube
