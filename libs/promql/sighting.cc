#include "libs/promql/sighting.h"

#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

namespace snug::promql {
namespace {

constexpr const char* kHostLabel = "kubernetes_io_hostname";

// As kUidInCgroup does.
std::string UidIn(absl::string_view cgroup) {
  constexpr absl::string_view kShape = "hhhhhhhh-hhhh-";
  const auto fits = [](char character, char shape) {
    return absl::StrContains(shape == 'h' ? "0123456789abcdef" : "-_", character);
  };
  std::string uid;
  for (const absl::string_view part : absl::StrSplit(cgroup, "pod")) {
    const absl::string_view start = part.substr(0, kShape.size());
    if (part.data() != cgroup.data() && absl::c_equal(start, kShape, fits))
      uid = std::string(part.substr(0, kShape.find('-')));
  }
  return uid;
}

bool MayNameACluster(const std::string& label, const NodeNames& nodes, bool selected) {
  // The last five come from the domains in the names of nodes' labels.
  constexpr absl::string_view kLocalWords[] = {
      "container", "cpu",      "endpoint",  "ha",        "host",      "hostname", "id",
      "image",     "instance", "job",       "name",      "namespace", "node",     "path",
      "pod",       "replica",  "service",   "shard",     "uid",       "zone",     "io",
      "com",       "sh",       "karpenter", "kubernetes"};
  if (NamesACluster(label)) return !nodes.HasLabel(label) || label == "cluster";
  if (selected || nodes.HasLabel(label)) return false;
  std::vector<absl::string_view> words =
      absl::StrSplit(label, absl::ByAnyChar("_./-"), absl::SkipEmpty());
  // `tenant_id` and `site_name` are about their first word.
  if (words.size() > 1 && (words.back() == "id" || words.back() == "name")) words.pop_back();
  return absl::c_find_first_of(words, kLocalWords) == words.end();
}

}  // namespace

std::string LabelOf(const apis::PrometheusLabels& labels, const std::string& name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

bool NamesACluster(const std::string& label) {
  return absl::StrContains(absl::AsciiStrToLower(label), "cluster");
}

Sighting SightingOf(const apis::PrometheusLabels& labels, const NodeNames& nodes, bool selected,
                    bool running) {
  Sighting sighting{
      .pod = {.ns = LabelOf(labels, "namespace"), .name = LabelOf(labels, "pod")},
      .uid = labels.contains(kUidLabel) ? labels.at(kUidLabel) : UidIn(LabelOf(labels, "id")),
      .job = LabelOf(labels, "job"),
      .instance = LabelOf(labels, "instance"),
      .running = running};
  for (const std::string label : {"node", kHostLabel, "instance"}) {
    const std::string value = LabelOf(labels, label);
    const std::string known = nodes.Find(value);
    // An instance may be an address, and a host name need not be the node's name.
    const bool is_a_node = label == "node" || (label == kHostLabel && !nodes.empty());
    if (value.empty() || (known.empty() && !is_a_node)) continue;
    sighting.node = known.empty() ? value : known;
    sighting.node_label = label;
    break;
  }
  for (const auto& [name, value] : labels) {
    if (!value.empty() && MayNameACluster(name, nodes, selected)) sighting.origin[name] = value;
  }
  return sighting;
}

bool AreOfTwoPods(const Sighting& a, const Sighting& b) {
  if (!a.uid.empty() && !b.uid.empty()) return a.uid != b.uid;
  if (a.origin != b.origin) return true;
  if (!a.node.empty() && !b.node.empty()) return a.node != b.node;
  return a.job == b.job && !a.instance.empty() && !b.instance.empty() && a.instance != b.instance;
}

}  // namespace snug::promql
