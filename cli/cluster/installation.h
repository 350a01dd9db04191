#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/apis/installation.h"
#include "libs/base/object_key.h"
#include "libs/settings/settings.h"

namespace snug::cli {

class Session;

struct Replica {
  std::string service;
  std::string identity;
  absl::Time renewed;
  std::map<std::string, std::string> annotations;

  std::string Annotation(const std::string& key) const;
};

// One installation of Snug, as its Leases show it.
struct Installation {
  // Why they could not be read. The rest is then what an installation has by default.
  absl::Status hidden;
  bool found = false;
  std::string instance = "snug";
  ObjectKey controls;
  // The most recently renewed last.
  std::vector<Replica> replicas;

  apis::ClusterState state;
  std::string kubernetes_version;
  v1::Settings settings = *settings::Defaults();
  // If not, those are the defaults.
  bool settings_readable = true;
  bool dry_run = false;
  std::string recommender_name = "default";

  // Fails only if the cluster does.
  static absl::StatusOr<Installation> Read(Session& session);
  // For a command that cannot do without it.
  absl::Status Require() const;
};

}  // namespace snug::cli
