#include "libs/promql/pod_names.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "libs/workloads/kinds.h"

namespace snug::promql {
namespace {

// The characters of Kubernetes' generated names.
constexpr absl::string_view kRandom = "[bcdfghjklmnpqrstvwxz2456789]";

}  // namespace

std::string Literal(absl::string_view text) {
  std::string pattern;
  for (const char character : text) {
    if (absl::StrContains(R"(\.+*?()|[]{}^$)", character)) pattern += '\\';
    pattern += character;
  }
  return pattern;
}

std::string StemOf(const std::string& name) { return (name + "-").substr(0, kLongestStem); }

bool IsGeneratedName(absl::string_view pod) {
  if (pod.size() <= kRandomLength) return false;
  const size_t stem = pod.size() - kRandomLength;
  return (pod[stem - 1] == '-' || stem == kLongestStem) &&
         pod.find_first_not_of(kRandom, stem) == absl::string_view::npos;
}

std::string PodNamePattern(const std::string& kind, const std::string& name) {
  if (kind == workloads::kStatefulSet.name) return Literal(name) + "-[0-9]+";

  // What stands between the name and the random end: a template's hash, a run's minute, an index.
  // A hash is a decimal number, with one of those characters for each digit.
  const std::string hash = "[4-9bcdf]{6,10}-";
  std::string middle;
  size_t longest_middle = 0;
  if (kind == workloads::kDeployment.name) {
    middle = hash;
    longest_middle = 11;
  } else if (kind == workloads::kCronJob.name) {
    middle = "[0-9]{8,}-([0-9]+-)?";
    longest_middle = 9;
  } else if (kind == workloads::kJob.name) {
    middle = "([0-9]{1,5}-)?";
  } else if (workloads::FindKind("", kind) == nullptr) {
    // A custom controller may have pods of its own, or ReplicaSets.
    middle = absl::StrCat("(", hash, ")?");
    longest_middle = 11;
  }
  const std::string whole = absl::StrCat(Literal(name), "-", middle, kRandom, "{5}");
  const std::string stem = StemOf(name);
  if (name.size() + 1 + longest_middle <= kLongestStem) return whole;
  return absl::StrCat(whole, "|", Literal(stem), "[a-z0-9]{",
                      kLongestStem + kRandomLength - stem.size(), "}");
}

}  // namespace snug::promql
