#include "cli/cluster/installation.h"

#include <absl/algorithm/container.h>
#include <absl/strings/strip.h>

#include "cli/cluster/session.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Leases {
  apis::ClusterState controls;
  std::vector<Replica> replicas;
};

void AddLease(Json lease, std::map<std::string, Leases>& by_instance) {
  const Json metadata = lease["metadata"];
  const Json labels = metadata["labels"];
  if (absl::string_view name = metadata["name"].Text();
      !labels["snug.dev/service"] && absl::ConsumeSuffix(&name, apis::ControlsName("")))
    apis::ReadControls(lease, by_instance[std::string(name)].controls);
  if (!labels["snug.dev/service"] || !lease["spec"]["holderIdentity"]) return;
  Replica replica{
      .service = labels["snug.dev/service"].String(),
      .identity = lease["spec"]["holderIdentity"].String(),
      .renewed = ParseTimestamp(lease["spec"]["renewTime"].Text()).value_or(absl::UnixEpoch())};
  for (const auto& [key, value] : metadata["annotations"].Members())
    replica.annotations[std::string(key)] = value.String();
  by_instance[labels["snug.dev/instance"].String()].replicas.push_back(std::move(replica));
}

absl::Status ReadAbilities(Session& session, Installation& installation) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument version, session.GetIfExists("/version"));
  if (!version["gitVersion"]) {
    return Invalid(session.server(),
                   " is not a Kubernetes API server; see `kubectl config view --minify`");
  }
  SNUG_ASSIGN_OR_RETURN(const JsonDocument core, session.Send({.path = apis::kPod.GroupPath()}));
  installation.kubernetes_version = version["gitVersion"].String();
  apis::ReadVersion(version.root(), installation.state);
  installation.state.resizes = absl::c_any_of(
      core["resources"].Items(), [](Json each) { return each["name"].Text() == "pods/resize"; });
  return absl::OkStatus();
}

// During a rollout, the replica that was heard last speaks for all.
void TakeSettings(Session& session, Installation& installation) {
  for (const Replica& replica : installation.replicas) {
    installation.dry_run = replica.Annotation(apis::kDryRunAnnotation) == "true";
    if (replica.annotations.contains(apis::kRecommenderNameAnnotation))
      installation.recommender_name = replica.Annotation(apis::kRecommenderNameAnnotation);
    if (!replica.annotations.contains(apis::kSettingsAnnotation)) continue;
    const absl::StatusOr<v1::Settings> published =
        settings::FromJson(replica.Annotation(apis::kSettingsAnnotation));
    installation.settings = published.value_or(*settings::Defaults());
    installation.settings_readable = published.ok();
    if (!published.ok())
      session.Note(
          absl::StrCat("cannot read the scaler's settings: ", published.status().message()));
  }
}

}  // namespace

std::string Replica::Annotation(const std::string& key) const {
  const auto found = annotations.find(key);
  return found == annotations.end() ? "" : found->second;
}

absl::StatusOr<Installation> Installation::Read(Session& session) {
  const Session::Options& options = session.options();
  std::map<std::string, Leases> by_instance;
  Installation installation;
  installation.hidden = session.List(apis::kLease, options.snug_namespace,
                                     [&](Json lease) { AddLease(lease, by_instance); });
  if (!installation.hidden.ok() && !absl::IsPermissionDenied(installation.hidden))
    return installation.hidden;
  if (!options.instance.empty()) {
    installation.instance = options.instance;
  } else if (by_instance.size() == 1) {
    installation.instance = by_instance.begin()->first;
  }
  installation.controls = {options.snug_namespace, apis::ControlsName(installation.instance)};
  installation.found = by_instance.contains(installation.instance);

  Leases& leases = by_instance[installation.instance];
  installation.state = leases.controls;
  installation.replicas = std::move(leases.replicas);
  std::ranges::sort(installation.replicas, std::less(), &Replica::renewed);
  TakeSettings(session, installation);
  SNUG_RETURN_IF_ERROR(ReadAbilities(session, installation));
  return installation;
}

absl::Status Installation::Require() const {
  SNUG_RETURN_IF_ERROR(hidden);
  if (found) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("namespace ", controls.ns, " has no installation named ", instance,
                   "; if Snug is elsewhere, give --snug-namespace and --instance"));
}

}  // namespace snug::cli
