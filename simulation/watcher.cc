#include "simulation/watcher.h"

#include "libs/apis/sizing_record.h"
#include "libs/apis/stand_in.h"
#include "libs/apis/usage_history.h"
#include "libs/workloads/stored_names.h"

namespace snug::simulation {
namespace {

constexpr const apis::Kind& kVpa = apis::kVerticalPodAutoscaler;

template <typename T>
void PutAll(const apis::Kind& kind, const std::vector<T>& objects,
            cluster_state::Listing& listing) {
  for (const T& object : objects) listing.Put(kind.Id(), object);
}

// A custom workload and the links below it, as the watcher would read them.
std::vector<v1::Workload> ChainOf(v1::Workload top, const Operator& custom) {
  top.clear_pod_template();
  if (!custom.has_scale) {
    top.clear_selector();
    top.clear_replicas();
  }
  std::vector chain = {std::move(top)};
  for (size_t at = custom.links.size(); at-- > 0;) {
    v1::Workload link;
    link.set_group(custom.links[at].group());
    link.set_kind(custom.links[at].kind());
    link.mutable_meta()->set_namespace_(chain.back().meta().namespace_());
    link.mutable_meta()->set_name(custom.links[at].name());
    *link.mutable_meta()->mutable_controller() = workloads::RefOf(chain.back());
    chain.push_back(std::move(link));
  }
  return chain;
}

}  // namespace

void StoreVpas(const Scenario& scenario, kube::ObjectStore& store) {
  for (const v1::SizingPolicy& vpa : scenario.vpas) {
    const nlohmann::json target = {{"kind", vpa.target().kind()}, {"name", vpa.target().name()}};
    store.Insert(kVpa, KeyOf(vpa.meta()), {{"spec", {{"targetRef", target}}}});
  }
}

void Watcher::WatchStore() {
  const auto watch = [this](const apis::Kind& kind, auto decode) {
    store_.Watch(kind, [this, id = kind.Id(), decode](const ObjectKey& key, Json object) {
      object ? listing_.Put(id, decode(key, object)) : listing_.Erase(id, key);
    });
  };
  watch(apis::kSizingRecord, [](const ObjectKey&, Json object) {
    return apis::OrStandIn(apis::RecordFromJson(object), object);
  });
  watch(apis::kUsageHistory, [](const ObjectKey&, Json object) {
    return apis::OrStandIn(apis::UsageSummaryFromJson(object), object);
  });
  for (const v1::SizingPolicy& vpa : world_.scenario().vpas) vpas_[KeyOf(vpa.meta())] = &vpa;
  // The store has only what Snug writes of a VPA.
  watch(kVpa, [this](const ObjectKey& key, Json object) {
    v1::SizingPolicy stored = apis::OrStandIn(apis::PolicyFromVpa(object), object);
    v1::SizingPolicy vpa = *vpas_.at(key);
    vpa.set_recommender("snug");
    vpa.mutable_meta()->set_uid(stored.meta().uid());
    vpa.mutable_meta()->set_resource_version(stored.meta().resource_version());
    vpa.mutable_status()->Swap(stored.mutable_status());
    return vpa;
  });
}

std::vector<v1::OomKill> Watcher::ShowAll() {
  const Scenario& scenario = world_.scenario();
  PutAll(apis::kNamespace, scenario.namespaces, listing_);
  PutAll(apis::kLimitRange, scenario.limit_ranges, listing_);
  PutAll(apis::kHorizontalPodAutoscaler, scenario.hpas, listing_);
  PutAll(apis::kSimpleAutoScaler, scenario.field_scalers, listing_);
  for (const v1::Namespace& ns : scenario.namespaces) ShowQuotasIn(ns.meta().name());
  WatchStore();

  world_.TakeChanges();
  Changes all;
  for (const Node& node : world_.nodes().all()) all.nodes.insert(node.object.meta().name());
  for (const Controller& workload : world_.workloads()) {
    ShowWorkload(workload, /*is_new=*/true);
    for (const auto& pod : workload.pods()) {
      all.pods.insert(KeyOf(pod->object.meta()));
      for (const v1::Container& container : pod->object.containers()) {
        if (!container.has_oom_kill()) continue;
        *all.kills.emplace_back().mutable_pod() = pod->Published();
        all.kills.back().set_container(container.name());
      }
    }
  }
  Show(all);
  return std::move(all.kills);
}

std::vector<v1::OomKill> Watcher::ShowChanges() {
  Changes changes = world_.TakeChanges();
  Show(changes);
  return std::move(changes.kills);
}

void Watcher::Show(const Changes& changes) {
  store_.Deliver();
  if (!changes.nodes.empty()) {
    std::set<std::string> gone = changes.nodes;
    for (const Node& node : world_.nodes().all()) {
      if (gone.erase(node.object.meta().name()) > 0) listing_.Put(apis::kNode.Id(), node.object);
    }
    for (const std::string& name : gone) listing_.Erase(apis::kNode.Id(), {.name = name});
  }
  for (const auto& [name, workload] : changes.replicas) ShowWorkload(*workload, /*is_new=*/false);
  for (const ObjectKey& key : changes.pods) ShowPod(key);
  for (const std::string& node : ledger_.TakeChanged()) {
    if (std::optional<v1::NodeUsage> usage = ledger_.UsageOf(node)) {
      listing_.Put(apis::kNodeUsage.Id(), *std::move(usage));
    } else {
      listing_.Erase(apis::kNodeUsage.Id(), {.name = node});
    }
  }
  for (const std::string& ns : world_.admission().TakeChanged()) ShowQuotasIn(ns);
}

void Watcher::ShowPod(const ObjectKey& key) {
  if (const Pod* pod = world_.FindPod(key)) {
    v1::Pod published = pod->Published();
    ledger_.Put(published);
    listing_.Put(apis::kPod.Id(), std::move(published));
  } else {
    ledger_.Erase(key);
    listing_.Erase(apis::kPod.Id(), key);
  }
}

void Watcher::ShowWorkload(const Controller& workload, bool is_new) {
  v1::Workload object = workload.workload().object;
  object.set_replicas(workload.replicas());
  const v1::ObjectRef ref = workloads::RefOf(object);
  if (const apis::Kind* kind = workloads::FindKind(ref)) {
    // Replicas matter only to a pod that waits for a quota or a permit, which hears of the pods.
    is_new ? listing_.Put(kind->Id(), std::move(object))
           : listing_.PutQuietly(kind->Id(), std::move(object));
  } else if (workload.pod_template().meta().has_controller()) {
    for (v1::Workload& link : ChainOf(std::move(object), workload.workload().custom)) {
      const ObjectKey key{link.meta().namespace_(), workloads::ScaleName(workloads::RefOf(link))};
      listing_.Put(apis::kScale.Id(), key, std::move(link));
    }
  }
}

void Watcher::ShowQuotasIn(const std::string& ns) {
  PutAll(apis::kResourceQuota, world_.admission().ResourceQuotasIn(ns), listing_);
  PutAll(apis::kElasticQuotas[0], world_.admission().ElasticQuotasIn(ns), listing_);
}

}  // namespace snug::simulation
