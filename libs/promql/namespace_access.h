#pragma once

#include <map>
#include <set>
#include <string>

#include <absl/status/statusor.h>

namespace snug::promql {

// Whose series the queries of each namespace may read: their own, and what an administrator adds.
class NamespaceAccess {
 public:
  // "READER:NAMESPACE". Either may be `*`, which for the second includes series of no namespace.
  absl::Status Allow(const std::string& grant);

  bool ReadsAll(const std::string& reader) const { return ReadBy(reader).contains("*"); }

  // The query to send in place of `query`. `matchers` apply to every reader.
  absl::StatusOr<std::string> Confine(const std::string& reader, const std::string& query,
                                      const std::string& matchers) const;

 private:
  std::set<std::string> ReadBy(const std::string& reader) const;

  std::multimap<std::string, std::string> grants_;
};

}  // namespace snug::promql
