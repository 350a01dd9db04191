#pragma once

#include <map>
#include <string>

#include "libs/base/object_key.h"
#include "libs/resources/resource_list.h"
#include "snug/v1/limits.pb.h"
#include "snug/v1/pod.pb.h"

namespace snug::quota {

// What the running pods of each namespace request. It remembers each pod's charge, so a change
// costs no pass over the namespace, and a resize cannot make the sum drift. No I/O.
class NamespaceUsage {
 public:
  // A null pod is gone. Returns whether its charge changed.
  bool Update(const ObjectKey& key, const v1::Pod* pod);
  void Forget(const std::string& ns);

  // What the quota's `status.used` should be: the sums, and zero for its other names.
  ResourceList UsedFor(const v1::ElasticQuota& quota) const;

 private:
  struct Sum {
    Quantity total;
    // A name stays listed for as long as any pod requests it, even if that is zero.
    int64_t pods = 0;
  };

  std::map<ObjectKey, ResourceList> charges_;
  // By namespace and resource name.
  std::map<ObjectKey, Sum> sums_;
};

}  // namespace snug::quota
