#pragma once

#include <vector>

#include "libs/cluster_state/listing.h"
#include "libs/kube/object_store.h"
#include "libs/resources/node_usage.h"
#include "simulation/world.h"

namespace snug::simulation {

// Stands for Snug's watcher and the bus: it shows a world and the stored objects in a listing.
class Watcher {
 public:
  Watcher(World& world, kube::ObjectStore& store, cluster_state::Listing& listing)
      : world_(world), store_(store), listing_(listing) {}

  // Both return the kills that they have seen. The first is for a listing that is empty.
  std::vector<v1::OomKill> ShowAll();
  std::vector<v1::OomKill> ShowChanges();

 private:
  void WatchStore();
  void Show(const Changes& changes);
  void ShowPod(const ObjectKey& key);
  void ShowWorkload(const Controller& workload, bool is_new);
  void ShowQuotasIn(const std::string& ns);

  World& world_;
  kube::ObjectStore& store_;
  cluster_state::Listing& listing_;
  NodeLedger ledger_;
  std::map<ObjectKey, const v1::SizingPolicy*> vpas_;
};

// Creates the scenario's VPAs, so that their status can be written.
void StoreVpas(const Scenario& scenario, kube::ObjectStore& store);

}  // namespace snug::simulation
