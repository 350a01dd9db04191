#include "libs/promql/known_cluster.h"

#include <absl/strings/str_replace.h>

namespace snug::promql {

void NodeNames::Add(const v1::ObjectMeta& node) {
  by_alias_[node.name()] = node.name();
  for (const auto& [key, value] : node.labels()) {
    if (key == "kubernetes.io/hostname") by_alias_.emplace(value, node.name());
    labels_.insert(absl::StrReplaceAll(key, {{".", "_"}, {"/", "_"}, {"-", "_"}}));
  }
}

std::string NodeNames::Find(const std::string& alias) const {
  const auto found = by_alias_.find(alias);
  return found == by_alias_.end() ? "" : found->second;
}

}  // namespace snug::promql
