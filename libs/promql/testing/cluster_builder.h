#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "libs/promql/known_cluster.h"
#include "libs/workloads/kinds.h"

namespace snug::test {

// A pod's UID, from its first digit.
inline std::string UidOf(char digit) {
  return std::string(8, digit) + "-0000-4000-8000-000000000000";
}

// The label `id` of a container in that pod.
inline std::string CgroupOf(char digit) { return "/kubepods/burstable/pod" + UidOf(digit) + "/c0"; }

// For tests: a cluster with the nodes "a" and "b", and the namespace "shop".
class ClusterBuilder {
 public:
  ClusterBuilder() {
    auto nodes = std::make_shared<promql::NodeNames>();
    for (const std::string name : {"a", "b"}) {
      v1::ObjectMeta node;
      node.set_name(name);
      (*node.mutable_labels())["kubernetes.io/hostname"] = "host-" + name;
      (*node.mutable_labels())["pool"] = name;
      nodes->Add(node);
    }
    cluster_.nodes = std::move(nodes);
  }

  ClusterBuilder& Workload(const v1::ObjectRef& ref, const v1::ObjectRef& controller = {}) {
    auto workload = std::make_shared<v1::Workload>();
    workload->set_kind(ref.kind());
    workload->mutable_meta()->set_name(ref.name());
    if (!controller.name().empty()) *workload->mutable_meta()->mutable_controller() = controller;
    cluster_.workloads.push_back(std::move(workload));
    return *this;
  }

  // It runs on "a", and was created long ago.
  ClusterBuilder& Pod(const std::string& name, char uid, const v1::ObjectRef& controller = {}) {
    auto pod = std::make_shared<v1::Pod>();
    pod->mutable_meta()->set_namespace_("shop");
    pod->mutable_meta()->set_name(name);
    pod->mutable_meta()->set_uid(UidOf(uid));
    if (!controller.name().empty()) *pod->mutable_meta()->mutable_controller() = controller;
    pod->set_node_name("a");
    cluster_.pods.push_back(std::move(pod));
    return *this;
  }

  promql::KnownCluster Build() const {
    promql::KnownCluster cluster = cluster_;
    cluster.find_pod = [pods = cluster.pods](const ObjectKey& key) {
      const auto found = std::ranges::find_if(
          pods, [&](const auto& pod) { return key == ObjectKey{"shop", pod->meta().name()}; });
      return found == pods.end() ? nullptr : *found;
    };
    return cluster;
  }

 private:
  promql::KnownCluster cluster_;
};

}  // namespace snug::test
