#include "libs/cluster_state/charges.h"

#include <absl/strings/str_cat.h>

#include "libs/base/hash.h"

namespace snug::cluster_state {
namespace {

using planner::Charge;

template <typename Operation>
void Count(Charge& sum, const Charge& charge, Operation operation) {
  for (size_t i = 0; i < sum.amounts.size(); ++i)
    sum.amounts.at(i) = operation(sum.amounts.at(i), charge.amounts.at(i));
}

template <typename Operation>
void Count(std::map<Charge::Scope, Charge>& sums, const Charge& charge, Operation operation) {
  Count(sums.try_emplace(charge.scope, Charge{.scope = charge.scope}).first->second, charge,
        operation);
}

}  // namespace

void Charges::Update(const std::string& name, const v1::Pod* pod) {
  if (const auto gone = pods_.extract(name)) {
    const Entry& old = gone.mapped();
    Count(sums_, old.charge, std::minus());
    Count(old.group->second.sums, old.charge, std::minus());
    if (--old.group->second.pods == 0) groups_.erase(old.group);
  }
  if (pod == nullptr || pod->phase() == v1::POD_PHASE_FINISHED) return;
  const v1::ObjectMeta& meta = pod->meta();
  const Entry& entry = pods_[name] = {
      .uid = StableHash(meta.uid()),
      .version = StableHash(meta.resource_version()),
      .charge = Charge::Of(*pod),
      .group =
          groups_
              .try_emplace({meta.controller().name(),
                            absl::StrCat(meta.controller().kind(), ".", meta.controller().group())})
              .first};
  Group& group = entry.group->second;
  group.newest = meta;
  ++group.pods;
  Count(group.sums, entry.charge, std::plus());
  Count(sums_, entry.charge, std::plus());
}

void Charges::CountPods(const v1::Pod& planned,
                        const std::function<std::string(const v1::ObjectMeta& pod)>& name_of,
                        std::map<std::string, planner::Expected>& workloads) const {
  for (const auto& [controller, group] : groups_) {
    if (group.workload.empty()) group.workload = name_of(group.newest);
    const auto found = workloads.find(group.workload);
    if (found == workloads.end()) continue;
    found->second.pods += group.pods;
    for (const auto& [scope, sum] : group.sums) Count(found->second.held, sum, std::plus());
  }
  const auto own = workloads.find(name_of(planned.meta()));
  if (own == workloads.end()) return;
  Count(own->second.held, own->second.each, std::plus());
  if (Has(planned)) {
    Count(own->second.held, pods_.at(planned.meta().name()).charge, std::minus());
  } else {
    ++own->second.pods;
  }
}

bool Charges::Has(const v1::Pod& pod) const {
  const auto found = pods_.find(pod.meta().name());
  return found != pods_.end() && found->second.uid == StableHash(pod.meta().uid());
}

std::set<const Charges::Group*> Charges::GroupsOf(const Workload& workload) const {
  std::set<const Group*> groups;
  for (const Links& links : workload.near) {
    for (auto at = groups_.lower_bound({links.first, ""});
         at != groups_.end() && links.Contain(at->first.first); ++at) {
      if (workload.belongs(at->second.newest)) groups.insert(&at->second);
    }
  }
  return groups;
}

planner::Neighbours Charges::NeighboursOf(const v1::Pod& pod, const Workload& workload,
                                          const PodList& planned) const {
  planner::Neighbours neighbours;
  Sums own;
  Sums others = sums_;
  const std::set<const Group*> groups = GroupsOf(workload);
  for (const Group* group : groups) {
    neighbours.replicas_with_surge += group->pods;
    for (const auto& [scope, sum] : group->sums) {
      Count(own, sum, std::plus());
      Count(others, sum, std::minus());
    }
  }
  const auto side_of = [&](const Entry& entry) -> Sums& {
    return groups.contains(&entry.group->second) ? own : others;
  };

  const auto self = Has(pod) ? pods_.find(pod.meta().name()) : pods_.end();
  if (self != pods_.end()) {
    Count(side_of(self->second), self->second.charge, std::minus());
    if (groups.contains(&self->second.group->second)) --neighbours.replicas_with_surge;
  }
  for (const auto& each : planned) {
    const auto known = pods_.find(each->meta().name());
    if (known == pods_.end() || known == self ||
        known->second.version != StableHash(each->meta().resource_version()))
      continue;
    Count(side_of(known->second), known->second.charge, std::minus());
    Count(side_of(known->second), Charge::Of(*each), std::plus());
  }

  for (auto& [scope, sum] : own) neighbours.of_workload.push_back(std::move(sum));
  for (auto& [scope, sum] : others) neighbours.others.push_back(std::move(sum));
  return neighbours;
}

}  // namespace snug::cluster_state
