#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "snug/v1/factors.pb.h"

namespace snug::factors {

// What a SimpleAutoScaler may reach. Snug acts with its own permissions, and whoever may create a
// scaler must not gain those.
class Permissions {
 public:
  // The replicas and container resources of the built-in workloads, by factors from
  // RecommendationScaleFactors and ConfigMaps of the scaler's own namespace.
  Permissions();

  // "apiVersion/Kind:path", where `*` stands for any one segment.
  absl::Status AllowField(const std::string& rule);
  // "apiVersion/Kind".
  absl::Status AllowSourceKind(const std::string& kind);
  absl::Status AllowSourceNamespace(const std::string& ns);

  absl::Status CheckTarget(const v1::FieldScaler& scaler) const;
  absl::Status CheckField(const v1::FieldScaler& scaler, const std::string& path) const;
  absl::Status CheckSource(const v1::FieldScaler& scaler, const v1::FactorSource& source) const;

 private:
  // By "apiVersion/Kind".
  std::map<std::string, std::vector<std::vector<std::string>>> patterns_;
  std::set<std::string> source_kinds_;
  std::set<std::string> source_namespaces_;
};

}  // namespace snug::factors
