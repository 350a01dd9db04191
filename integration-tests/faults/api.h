#pragma once

#include <functional>
#include <map>
#include <string>

#include "integration-tests/test_cluster.h"
#include "libs/apis/kinds.h"
#include "libs/base/object_key.h"
#include "libs/resources/quantity.h"
#include "libs/workloads/kinds.h"

namespace snug::test {

using workloads::kDeployment;

// The administrator's calls, without the cost of starting kubectl. They throw on failure.
// Thread-safe.
class Api {
 public:
  explicit Api(kube::Client& client) : client_(&client) {}

  // A key without a name gives a list.
  JsonDocument Get(const apis::Kind& kind, const ObjectKey& key = {}) const;
  // An object that does not exist has no members.
  JsonDocument GetIfExists(const apis::Kind& kind, const ObjectKey& key) const;
  // With its default service account. One that exists is no error.
  void CreateNamespace(const std::string& ns) const;
  // Returns false if the object exists.
  bool Create(const apis::Kind& kind, const std::string& ns, const std::string& manifest) const;
  void Patch(const apis::Kind& kind, const ObjectKey& key, const std::string& merge_patch,
             const std::string& subresource = "") const;
  // An object that is gone is no error.
  void Delete(const apis::Kind& kind, const ObjectKey& key) const;

 private:
  kube::Client* client_;
};

ObjectKey KeyOfObject(Json object);
// Zero if it is absent.
Quantity AmountOf(Json quantity);

// The replica that holds each of the service's partitions or kinds; empty for one without a holder.
std::map<std::string, std::string> HoldersOf(const Api& api, const std::string& service);

// Throws if `holds` stays false, or keeps throwing.
void Await(const std::string& what, const std::function<bool()>& holds);

}  // namespace snug::test
