#include "libs/runtime/leases.h"

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::runtime {
namespace {

constexpr const char* kClaimsAnnotation = "snug.dev/claims";
constexpr const char* kBusAnnotation = "snug.dev/bus";
constexpr const char* kConnected = "connected";
constexpr const char* kStandingAside = "standing-aside";

BusState ParseBusState(absl::string_view text) {
  if (text == kConnected) return BusState::kConnected;
  return text == kStandingAside ? BusState::kStandingAside : BusState::kLost;
}

const char* NameOf(BusState state) {
  if (state == BusState::kConnected) return kConnected;
  return state == BusState::kStandingAside ? kStandingAside : "lost";
}

}  // namespace

Lease Lease::FromJson(Json object) {
  const Json metadata = object["metadata"];
  return {.name = metadata["name"].String(),
          .uid = metadata["uid"].String(),
          .resource_version = metadata["resourceVersion"].String(),
          .claims = ParseClaims(metadata["annotations"][kClaimsAnnotation].String()),
          .bus = ParseBusState(metadata["annotations"][kBusAnnotation].Text())};
}

Leases::Leases(Service& service)
    : service_(service),
      own_name_(absl::StrCat(service.options().instance, "-", service.name(), "-replica-",
                             service.options().identity)),
      claims_name_(absl::StrCat(service.options().instance, "-", service.name(), "-claims")) {}

kube::Reflector::Source Leases::Source() const {
  const std::string labels = absl::StrCat("snug.dev/instance=", service_.options().instance,
                                          ",snug.dev/service=", service_.name());
  return {.kind = apis::kLease,
          .ns = service_.options().ns,
          .selector = "labelSelector=" + http::Escape(labels)};
}

void Leases::SetBusState(BusState state) { service_.SetAnnotation(kBusAnnotation, NameOf(state)); }

absl::StatusOr<std::string> Leases::CreateOwn(const std::stop_token& stop) {
  SNUG_RETURN_IF_ERROR(Delete({.name = own_name_}, stop));
  const nlohmann::json spec = {{"holderIdentity", service_.options().identity},
                               {"leaseDurationSeconds", absl::ToInt64Seconds(kLeaseDuration)},
                               {"renewTime", FormatMicros(absl::Now())}};
  nlohmann::json metadata = Metadata(own_name_);
  metadata["annotations"] = service_.Annotations();
  SNUG_ASSIGN_OR_RETURN(const JsonDocument created,
                        Send("POST", "", {{"metadata", metadata}, {"spec", spec}}, stop));
  return created["metadata"]["uid"].String();
}

absl::Status Leases::RenewOwn(const std::string& uid, const std::stop_token& stop) {
  return Send("PATCH", own_name_,
              {{"metadata", {{"uid", uid}, {"annotations", service_.Annotations()}}},
               {"spec", {{"renewTime", FormatMicros(absl::Now())}}}},
              stop)
      .status();
}

absl::Status Leases::Delete(const Lease& lease, const std::stop_token& stop) {
  nlohmann::json options = nlohmann::json::object();
  if (!lease.uid.empty()) options["preconditions"]["uid"] = lease.uid;
  if (!lease.resource_version.empty())
    options["preconditions"]["resourceVersion"] = lease.resource_version;
  const absl::Status status = Send("DELETE", lease.name, options, stop).status();
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::StatusOr<Lease> Leases::ReadClaims(const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument lease, Send("GET", claims_name_, nullptr, stop));
  return Lease::FromJson(lease.root());
}

absl::Status Leases::WriteClaims(const Claims& claims, const std::string& over_version,
                                 const std::stop_token& stop) {
  nlohmann::json metadata = Metadata(claims_name_);
  metadata["annotations"][kClaimsAnnotation] = FormatClaims(claims);
  if (over_version.empty()) return Send("POST", "", {{"metadata", metadata}}, stop).status();
  metadata["resourceVersion"] = over_version;
  return Send("PATCH", claims_name_, {{"metadata", metadata}}, stop).status();
}

absl::StatusOr<JsonDocument> Leases::Send(const char* method, const std::string& name,
                                          const nlohmann::json& body, const std::stop_token& stop) {
  kube::Call call{.method = method,
                  .path = apis::kLease.Path({.ns = service_.options().ns, .name = name}),
                  .body = apis::Serialize(body),
                  .timeout = absl::Seconds(3),
                  .stop = stop};
  if (call.method == "PATCH") call.content_type = kube::kMergePatch;
  return service_.client().Fetch(call);
}

nlohmann::json Leases::Metadata(const std::string& name) const {
  return {{"name", name},
          {"labels",
           {{"snug.dev/instance", service_.options().instance},
            {"snug.dev/service", service_.name()}}}};
}

}  // namespace snug::runtime
