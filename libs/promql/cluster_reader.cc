#include "libs/promql/cluster_reader.h"

#include <map>

#include <absl/algorithm/container.h>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/pod.h"
#include "libs/base/status.h"
#include "libs/kube/list.h"

namespace snug::promql {

absl::StatusOr<KnownCluster> ClusterReader::Read(const std::set<std::string>& named,
                                                 const std::stop_token& stop) {
  if (MayLackNodes(named)) {
    SNUG_RETURN_IF_ERROR(Annotate(ListNodes(stop), "listing nodes"));
    named_then_ = named;
    listed_at_ = Instant::Now();
  }
  const std::string running = absl::StrCat(apis::kPod.Path(), "?limit=", kWitnessPods,
                                           "&fieldSelector=status.phase%3DRunning");
  SNUG_ASSIGN_OR_RETURN(const JsonDocument page,
                        Annotate(api_.FetchIfExists(running, stop), "listing pods"));
  KnownCluster cluster{.nodes = nodes_};
  std::map<ObjectKey, std::shared_ptr<const v1::Pod>> by_key;
  for (const Json item : page["items"].Items()) {
    absl::StatusOr<v1::Pod> pod = apis::PodFromJson(item);
    if (!pod.ok()) continue;
    const auto& kept = cluster.pods.emplace_back(std::make_shared<v1::Pod>(*std::move(pod)));
    by_key[{.ns = kept->meta().namespace_(), .name = kept->meta().name()}] = kept;
  }
  cluster.find_pod = [by_key = std::move(by_key)](const ObjectKey& key) {
    const auto found = by_key.find(key);
    return found == by_key.end() ? nullptr : found->second;
  };
  return cluster;
}

bool ClusterReader::MayLackNodes(const std::set<std::string>& named) const {
  // A name that was another cluster's may have become this one's, and a node's labels change.
  const bool old = Instant::Now() - listed_at_ > absl::Minutes(10);
  return !nodes_ || old || absl::c_any_of(named, [&](const std::string& name) {
    return nodes_->Find(name).empty() && !named_then_.contains(name);
  });
}

absl::Status ClusterReader::ListNodes(const std::stop_token& stop) {
  auto nodes = std::make_shared<NodeNames>();
  const auto add = [&](Json item) {
    v1::ObjectMeta node = apis::ReadMeta(item);
    apis::ReadLabels(item, node);
    nodes->Add(node);
  };
  SNUG_RETURN_IF_ERROR(kube::ListInPages(api_, apis::kNode.Path(), add, stop));
  nodes_ = std::move(nodes);
  return absl::OkStatus();
}

}  // namespace snug::promql
