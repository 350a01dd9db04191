#pragma once

#include <set>
#include <string>

#include "libs/runtime/flags.h"
#include "libs/telemetry/log.h"

namespace snug::runtime {

// What every service is told.
struct Options {
  std::string kubeconfig;
  std::string nats_url = "nats://127.0.0.1:4222";
  std::string nats_ca_file;
  std::string nats_password_file;
  Address metrics_address;
  Address grpc_address;
  std::string instance;
  std::string ns;
  std::string identity;
  std::set<std::string> apis = {"elasticquota", "katalyst", "simplescale", "vpa", "zeropod"};
  std::string vpa_namespace;
  std::set<std::string> ignored_vpa_namespaces;
  bool dry_run = false;
  bool keep_history = false;
  double time_scale = 1;
  double api_writes_per_second = 50;
  int64_t api_burst = 100;
  log::Level log_level = log::Level::kInfo;
  log::Format log_format = log::Format::kJson;

  void AddTo(Flags& flags);
  // Fills in the names that no flag gave. `own_namespace` is empty outside a pod.
  void FillDefaults(const std::string& own_namespace);

  // The ids of the kinds that belong to an API which is not served.
  std::set<std::string> IgnoredKinds() const;

  // False for the VPAs of a namespace that the flags leave out.
  bool IsVisible(const std::string& kind, const std::string& object_namespace) const;

  // A period under --time-scale. It is never under a second, which is as fast as usage is measured.
  absl::Duration Scaled(absl::Duration period) const;
};

}  // namespace snug::runtime
