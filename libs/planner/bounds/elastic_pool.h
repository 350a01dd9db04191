#pragma once

#include <array>
#include <optional>
#include <string>

#include "libs/resources/object_list.h"
#include "libs/resources/size.h"
#include "snug/v1/limits.pb.h"

namespace snug::planner {

// What one namespace may borrow of the `min` that the others' ElasticQuotas leave unused.
//
// Anyone who can create a quota can write any number into it. So a namespace counts once, and only
// if it is promised or uses something, and nothing is lent that the nodes do not have.
class ElasticPool {
 public:
  // A resource that `capacity` lacks is taken to be plenty.
  ElasticPool(const ObjectList<v1::ElasticQuota>& all_quotas, const ResourceList& capacity,
              const std::string& borrower);

  // Nothing if no quota lists a `min` for the resource.
  const std::optional<Quantity>& Share(Resource resource) const {
    return shares_.at(static_cast<size_t>(resource));
  }

 private:
  std::array<std::optional<Quantity>, kResources.size()> shares_;
};

}  // namespace snug::planner
