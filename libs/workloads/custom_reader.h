#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "libs/workloads/kinds.h"

// Reads an object of a custom kind, for the watcher and for the CLI.
namespace snug::workloads {

// As an autoscaler or an owner reference names it. Only the second has a UID.
struct CustomReference {
  std::string ns;
  v1::ObjectRef ref;
  std::string api_version;
  std::string uid;

  // Of the object among the scales on the bus.
  ObjectKey Key() const;
};

// Nothing unless the object's controller is of a custom kind.
std::optional<CustomReference> CustomControllerOf(const v1::ObjectMeta& owned);

// The codes of errors are those of kube::ErrorOf.
struct CustomApi {
  // The APIResourceList of the kind's group and version.
  std::function<absl::StatusOr<JsonDocument>(const apis::Kind&)> resources;
  std::function<absl::StatusOr<JsonDocument>(const std::string& path)> metadata;
  std::function<absl::StatusOr<JsonDocument>(const std::string& path)> scale;
};

// An object that may not be read is no error, but `forbidden`. `earlier` is the last result, if
// there is one. Its scale stands while the object has not changed, or the scale cannot be had.
absl::StatusOr<v1::Workload> ReadCustom(const CustomReference& wanted, const CustomApi& api,
                                        const v1::Workload& earlier = {});

// An outage says nothing of the workload.
bool IsAnswer(const absl::Status& status);
// Stands for an object that does not exist, or whose reference is not valid.
v1::Workload Missing(const CustomReference& wanted, const absl::Status& why);

// Lists a VPA's target that no known object names as its owner, if it could be above a forbidden
// link.
void AddIfPossibleOwner(const v1::Workload& target, std::vector<v1::ObjectRef>& possible);

// Where the API server keeps that object. It asks only for `resources`.
absl::StatusOr<std::string> PathOf(const CustomReference& wanted, const CustomApi& api);

}  // namespace snug::workloads
