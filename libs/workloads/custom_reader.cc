#include "libs/workloads/custom_reader.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/mistakes.h"
#include "libs/apis/stand_in.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/custom_targets.h"
#include "libs/workloads/stored_names.h"

namespace snug::workloads {
namespace {

// Where the API server keeps one object.
struct Place {
  std::string path;
  bool has_status = false;
  bool has_scale = false;
};

absl::StatusOr<Place> PlaceOf(const CustomReference& wanted, const CustomApi& api) {
  if (wanted.api_version == apis::kPod.api_version && wanted.ref.kind() == apis::kPod.name &&
      apis::IsObjectName(wanted.ref.name()))
    return Place{.path = apis::kPod.Path({wanted.ns, wanted.ref.name()}), .has_status = true};
  SNUG_RETURN_IF_ERROR(CheckCustomTarget(wanted.api_version, wanted.ref.name()));
  apis::Kind kind{.api_version = wanted.api_version, .name = wanted.ref.kind()};
  SNUG_ASSIGN_OR_RETURN(const JsonDocument list, api.resources(kind));
  const std::vector<Json> resources = list["resources"].Items();
  const auto own = absl::c_find_if(resources, [&](Json each) {
    return each["kind"].Text() == kind.name && !absl::StrContains(each["name"].Text(), '/');
  });
  if (own == resources.end())
    return absl::NotFoundError(absl::StrCat("the cluster does not serve ", kind.name));
  kind.plural = (*own)["name"].Text();
  const auto has = [&](absl::string_view subresource) {
    const std::string name = absl::StrCat(kind.plural, "/", subresource);
    return absl::c_any_of(resources, [&](Json each) { return each["name"].Text() == name; });
  };
  // An owner may be of the whole cluster.
  return Place{.path = kind.Path({(*own)["namespaced"].Bool() ? wanted.ns : "", wanted.ref.name()}),
               .has_status = has("status"),
               .has_scale = has("scale")};
}

// A role can grant `*/status`, which shows an object's metadata, without granting any Secret.
absl::StatusOr<JsonDocument> ReadMetadata(const Place& place, const CustomApi& api) {
  if (place.has_status) {
    absl::StatusOr<JsonDocument> object = api.metadata(place.path + "/status");
    if (!absl::IsPermissionDenied(object.status())) return object;
  }
  return api.metadata(place.path);
}

absl::Status AddScale(const Place& place, const CustomApi& api, const v1::Workload& earlier,
                      v1::Workload& workload) {
  const auto take = [&](const v1::Workload& scale) {
    *workload.mutable_selector() = scale.selector();
    if (scale.has_replicas()) workload.set_replicas(scale.replicas());
  };
  const std::string& version = workload.meta().resource_version();
  if (earlier.has_replicas() && !version.empty() && version == earlier.meta().resource_version()) {
    take(earlier);
    return absl::OkStatus();
  }
  const absl::StatusOr<JsonDocument> object = api.scale(place.path + "/scale");
  if (absl::IsNotFound(object.status()) && workload.forbidden())
    return Annotate(object.status(), "its scale subresource");
  if (!object.ok()) {
    // The API server also fails on an object that leaves out its replicas.
    take(earlier);
    workload.mutable_meta()->clear_resource_version();
    return absl::OkStatus();
  }
  SNUG_ASSIGN_OR_RETURN(const v1::Workload scale,
                        apis::WorkloadFromScale(RefOf(workload), object->root()));
  take(scale);
  if (workload.forbidden()) *workload.mutable_meta() = scale.meta();
  return absl::OkStatus();
}

// A value that is cut short is not valid, so the workload's pods are held.
void KeepWithinLimits(v1::Workload& workload) {
  constexpr size_t kMostBytes = apis::kMostKibibytes<v1::Workload> * 1024;
  if (workload.ByteSizeLong() <= kMostBytes) return;
  for (auto& [key, value] : *workload.mutable_enrolment()) {
    if (const std::string start = ShortUtf8(value); start != value) value = start + "...";
  }
  if (workload.ByteSizeLong() > kMostBytes) workload.clear_selector();
}

v1::Workload Named(const CustomReference& wanted, v1::Workload workload) {
  workload.set_group(wanted.ref.group());
  workload.set_kind(wanted.ref.kind());
  workload.set_api_version(wanted.api_version);
  workload.mutable_meta()->set_namespace_(wanted.ns);
  workload.mutable_meta()->set_name(wanted.ref.name());
  return workload;
}

}  // namespace

ObjectKey CustomReference::Key() const { return {.ns = ns, .name = ScaleName(ref)}; }

std::optional<CustomReference> CustomControllerOf(const v1::ObjectMeta& owned) {
  if (!IsCustom(owned.controller())) return std::nullopt;
  return CustomReference{.ns = owned.namespace_(),
                         .ref = owned.controller(),
                         .api_version = owned.controller_api_version(),
                         .uid = owned.controller_uid()};
}

absl::StatusOr<v1::Workload> ReadCustom(const CustomReference& wanted, const CustomApi& api,
                                        const v1::Workload& earlier) {
  SNUG_ASSIGN_OR_RETURN(const Place place, PlaceOf(wanted, api));
  v1::Workload workload;
  if (const absl::StatusOr<JsonDocument> object = ReadMetadata(place, api); object.ok()) {
    *workload.mutable_meta() = apis::ReadMeta(object->root());
    workload.mutable_meta()->clear_generation();
    apis::ReadEnrolment(object->root(), *workload.mutable_enrolment());
    for (std::string& mistake : apis::FindMistakes(apis::Marked::kWorkload, object->root()))
      workload.add_mistakes(std::move(mistake));
  } else if (absl::IsPermissionDenied(object.status())) {
    workload.set_forbidden(true);
    workload.mutable_meta()->set_uid(wanted.uid.empty() ? earlier.meta().uid() : wanted.uid);
  } else {
    return object.status();
  }
  if (place.has_scale) SNUG_RETURN_IF_ERROR(AddScale(place, api, earlier, workload));
  KeepWithinLimits(workload);
  return Named(wanted, std::move(workload));
}

absl::StatusOr<std::string> PathOf(const CustomReference& wanted, const CustomApi& api) {
  SNUG_ASSIGN_OR_RETURN(const Place place, PlaceOf(wanted, api));
  return place.path;
}

bool IsAnswer(const absl::Status& status) {
  return !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status) &&
         !absl::IsResourceExhausted(status) && !absl::IsCancelled(status) &&
         !absl::IsUnauthenticated(status);
}

v1::Workload Missing(const CustomReference& wanted, const absl::Status& why) {
  v1::Workload workload = Named(wanted, {});
  workload.mutable_meta()->set_problem(ShortUtf8(why.message()));
  return workload;
}

void AddIfPossibleOwner(const v1::Workload& target, std::vector<v1::ObjectRef>& possible) {
  // Each forbidden link carries the list.
  constexpr size_t kMost = 32;
  if (possible.size() < kMost && !target.selector().empty()) possible.push_back(RefOf(target));
}

}  // namespace snug::workloads
