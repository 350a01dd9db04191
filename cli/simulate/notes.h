#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace snug::cli {

// Gathers what is to be said of many objects into one sentence for each cause.
class Notes {
 public:
  // `cause` reads on with a colon and the names.
  void Add(const std::string& cause, const std::string& name) { names_[cause].insert(name); }
  // In an order that does not depend on the input's.
  void AppendTo(std::vector<std::string>& sentences) const;

 private:
  std::map<std::string, std::set<std::string>> names_;
};

}  // namespace snug::cli
