#include "libs/cluster_state/headroom_view.h"

#include <absl/algorithm/container.h>

#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/node.h"
#include "libs/resources/containers.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cluster_state {
namespace {

// A write that got no answer may never come back as an event.
constexpr absl::Duration kLongestReservation = absl::Seconds(30);
// Finding them takes a pass over the namespace's workloads.
constexpr absl::Duration kExpectedPodsLast = absl::Seconds(10);

}  // namespace

planner::Ceilings HeadroomView::CeilingsFor(const planner::Growth& growth,
                                            const v1::ObjectRef& workload) const {
  const v1::Pod& pod = *growth.wanted;
  const std::string& ns = pod.meta().namespace_();
  planner::Ceilings ceilings = nodes_.CeilingsFor(growth);

  const auto resource_quotas = resource_quotas_.List(ns);
  const auto elastic_quotas =
      HasElasticQuota(ns) ? AllElasticQuotas() : ObjectList<v1::ElasticQuota>();
  if (resource_quotas.empty() && elastic_quotas.empty()) return ceilings;
  planner::Neighbours neighbours =
      NeighboursOf(pod, workloads::TopBuiltInOf(workload, policies_.WorkloadsIn(ns)));
  if (!resource_quotas.empty()) neighbours.expected = ExpectedBeside(pod);
  for (const auto& quota : resource_quotas)
    absl::c_move(CeilingsOf(*quota, growth, neighbours), std::back_inserter(ceilings));
  if (elastic_quotas.empty()) return ceilings;
  const planner::ElasticPool pool(elastic_quotas, nodes_.Capacity(), ns);
  for (const auto& quota : elastic_quotas) {
    if (quota->meta().namespace_() == ns)
      absl::c_move(CeilingsOf(*quota, pool, growth, neighbours), std::back_inserter(ceilings));
  }
  return ceilings;
}

bool HeadroomView::HasElasticQuota(const std::string& ns) const {
  return absl::c_any_of(elastic_quotas_,
                        [&](const auto& quotas) { return !quotas.objects().Keys(ns).empty(); });
}

void HeadroomView::Reserve(const v1::Pod& planned) {
  nodes_.Reserve(planned);
  ReserveQuota(planned);
}

bool HeadroomView::ReserveIfFree(const v1::Pod& planned) {
  if (!nodes_.ReserveIfFree(planned)) return false;
  ReserveQuota(planned);
  return true;
}

void HeadroomView::Cancel(const v1::Pod& pod) {
  const ObjectKey key = KeyOf(pod.meta());
  Release(key);
  MutexLock lock(mutex_);
  const bool may_have_happened = reservations_.contains(key);
  lock.Unlock();
  if (!may_have_happened) nodes_.Cancel(pod);
}

// The mirror tells of a change only after it shows it. So that neither the planned nor the new size
// goes uncounted in between, the pod is counted afresh when its reservation begins and ends.
void HeadroomView::ReserveQuota(const v1::Pod& planned) {
  const ObjectKey key = KeyOf(planned.meta());
  const MutexLock lock(mutex_);
  Reservation& reservation = reservations_[key];
  reservation.may_have_happened = MayHaveHappened(reservation);
  if (!reservation.may_have_happened || planner::Grows(*reservation.planned, planned))
    reservation.planned = std::make_shared<v1::Pod>(planned);
  reservation.until = clock_.Monotonic() + kLongestReservation;
  reservation.on_its_way = true;
  Recount(key);
}

void HeadroomView::Release(const ObjectKey& pod) {
  const MutexLock lock(mutex_);
  const auto found = reservations_.find(pod);
  if (found == reservations_.end()) return;
  found->second.on_its_way = false;
  if (!MayHaveHappened(found->second)) reservations_.erase(found);
  Recount(pod);
}

void HeadroomView::ReleaseUnanswered(const ObjectKey& pod) {
  const MutexLock lock(mutex_);
  if (const auto found = reservations_.find(pod); found != reservations_.end()) {
    found->second.on_its_way = false;
    found->second.may_have_happened = true;
  }
}

bool HeadroomView::MayHaveHappened(const Reservation& reservation) const {
  if (!reservation.may_have_happened || clock_.Monotonic() >= reservation.until) return false;
  const v1::ObjectMeta& planned = reservation.planned->meta();
  const auto pod = pods_.Find(KeyOf(planned));
  return pod && pod->meta().resource_version() == planned.resource_version();
}

bool HeadroomView::IsReserved(const v1::Pod& pod) const {
  const MutexLock lock(mutex_);
  const auto found = reservations_.find(KeyOf(pod.meta()));
  return found != reservations_.end() && found->second.on_its_way &&
         clock_.Monotonic() < found->second.until &&
         found->second.planned->meta().resource_version() == pod.meta().resource_version();
}

planner::Neighbours HeadroomView::NeighboursOf(const v1::Pod& pod,
                                               const v1::ObjectRef& workload) const {
  const std::string& ns = pod.meta().namespace_();
  const workloads::WorkloadLookup lookup = policies_.WorkloadsIn(ns);
  const Charges::Workload siblings{
      .near = policies_.ControllersNear({.ns = ns, .name = workload.name()}),
      .belongs = [&](const v1::ObjectMeta& meta) {
        return workloads::BelongsTo(meta, workload, lookup);
      }};
  MutexLock lock(mutex_);
  const auto [charges, is_new] = charges_.try_emplace(ns);
  if (is_new) {
    for (const ObjectKey& key : pods_.Keys(ns))
      charges->second.Update(key.name, pods_.Find(key).get());
  }
  planner::Neighbours neighbours = charges->second.NeighboursOf(pod, siblings, ReservedIn(ns));
  lock.Unlock();

  if (const auto known = lookup(workload); known && known->has_replicas())
    neighbours.replicas_with_surge = known->replicas() + known->surge();
  if (const v1::ObjectRef& ref = pod.meta().controller(); workloads::IsCustom(ref)) {
    const auto controller = lookup(ref);
    neighbours.may_lack_siblings = !controller || !controller->has_replicas();
  }
  return neighbours;
}

std::vector<planner::Expected> HeadroomView::ExpectedBeside(const v1::Pod& pod) const {
  const std::string& ns = pod.meta().namespace_();
  const Instant now = clock_.Monotonic();
  MutexLock lock(mutex_);
  if (!expected_.contains(ns) || expected_.at(ns).first <= now) {
    // One namespace's pass must not hold up the plans of all.
    lock.Unlock();
    ExpectedPods fresh = ExpectedIn(ns, policies_, pods_, limit_ranges_.List(ns));
    lock.Lock();
    std::erase_if(expected_, [&](const auto& entry) { return entry.second.first <= now; });
    expected_[ns] = {now + kExpectedPodsLast, std::move(fresh)};
  }
  ExpectedPods counted = expected_.at(ns).second;
  lock.Unlock();
  ExpectSiblingsOf(pod, policies_, counted);
  // A neighbour asks for what a canary gives up at once, so this cannot be kept.
  ExpectRollbacks(records_.List(ns), policies_, pods_, counted);
  lock.Lock();
  const Charges none;
  (charges_.contains(ns) ? charges_.at(ns) : none)
      .CountPods(
          pod, [this](const v1::ObjectMeta& meta) { return NameOfWorkload(meta, policies_); },
          counted);
  std::vector<planner::Expected> all;
  for (auto& [name, expected] : counted) all.push_back(std::move(expected));
  return all;
}

ObjectList<v1::ElasticQuota> HeadroomView::AllElasticQuotas() const {
  ObjectList<v1::ElasticQuota> quotas;
  for (const auto& of_group : elastic_quotas_)
    absl::c_copy(*of_group.All(), std::back_inserter(quotas));
  return quotas;
}

void HeadroomView::Recount(const ObjectKey& pod) const {
  const auto charges = charges_.find(pod.ns);
  if (charges == charges_.end()) return;
  charges->second.Update(pod.name, pods_.Find(pod).get());
  if (charges->second.empty()) charges_.erase(charges);
}

PodList HeadroomView::ReservedIn(const std::string& ns) const {
  PodList planned;
  const Instant now = clock_.Monotonic();
  for (auto at = reservations_.lower_bound({.ns = ns});
       at != reservations_.end() && at->first.ns == ns; ++at) {
    if (now < at->second.until) planned.push_back(at->second.planned);
  }
  return planned;
}

}  // namespace snug::cluster_state
