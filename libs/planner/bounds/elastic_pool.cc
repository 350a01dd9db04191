#include "libs/planner/bounds/elastic_pool.h"

#include <algorithm>
#include <map>

namespace snug::planner {
namespace {

struct Tenant {
  // Of several quotas, the lowest binds.
  std::optional<Quantity> min;
  Quantity used;
};

std::optional<Quantity> ShareOf(Resource resource, const ObjectList<v1::ElasticQuota>& all_quotas,
                                const ResourceList& capacity, const std::string& borrower) {
  const std::string& name = NameOf(resource);
  std::map<std::string, Tenant> tenants;
  for (const auto& quota : all_quotas) {
    const std::string& ns = quota->meta().namespace_();
    Tenant& tenant = tenants[ns];
    tenant.used = std::max(tenant.used, Find(quota->used(), name).value_or(Quantity()));
    const std::optional<Quantity> min = Find(quota->min(), name);
    if (!min || (ns != borrower && capacity.contains(name) && *min > capacity.at(name))) continue;
    tenant.min = std::min(*min, tenant.min.value_or(*min));
  }

  bool listed = false;
  int64_t sharers = 1;
  Quantity unused;
  Quantity taken;
  for (auto& [ns, tenant] : tenants) {
    const Quantity min = tenant.min.value_or(Quantity());
    // Such a request overflows in the scheduler, so its pod can run without holding that much.
    if (tenant.used.Millis() == Quantity::Largest().Millis()) tenant.used = min;
    listed = listed || tenant.min;
    taken += ns == borrower ? min : tenant.used;
    if (ns == borrower || (!min.IsPositive() && !tenant.used.IsPositive())) continue;
    ++sharers;
    unused += std::max(Quantity(), min - tenant.used);
  }
  if (!listed) return std::nullopt;
  if (capacity.contains(name))
    unused = std::min(unused, std::max(Quantity(), capacity.at(name) - taken));
  return FromAmount(resource, ToAmount(resource, unused) / sharers);
}

}  // namespace

ElasticPool::ElasticPool(const ObjectList<v1::ElasticQuota>& all_quotas,
                         const ResourceList& capacity, const std::string& borrower) {
  for (const Resource resource : kResources)
    shares_.at(static_cast<size_t>(resource)) = ShareOf(resource, all_quotas, capacity, borrower);
}

}  // namespace snug::planner
