#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace snug::sandbox {

inline constexpr std::array kServices{"watcher", "recommender", "scaler", "mutator", "quota"};

struct Options {
  int64_t replicas = 1;
  int64_t nodes = 3;
  bool real_node = false;
  int64_t nats_nodes = 1;
  // TLS, passwords and the shipped permissions.
  bool secure_nats = true;
  // Where the five services' programs are, if not beside the sandbox's own.
  std::string services_folder;
  // Only the cluster, for installing Snug as a user would.
  bool without_snug = false;
  double time_scale = 1;
  // A folder of CRDs that take the place of the project's own of the same name.
  std::string crds;
  // More flags, by service.
  std::map<std::string, std::vector<std::string>> flags;
};

}  // namespace snug::sandbox
