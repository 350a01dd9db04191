#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "libs/apis/kinds.h"
#include "libs/kube/client.h"

namespace snug::kube {

// What the API server serves. Answers are kept briefly, as CRDs and servers get upgraded.
// Thread-safe.
class Discovery {
 public:
  explicit Discovery(Client& client) : client_(client) {}

  absl::StatusOr<bool> HasSubresource(const apis::Kind& kind, absl::string_view subresource,
                                      const std::stop_token& stop);

 private:
  struct Group {
    std::set<std::string> resources;
    Instant good_until;
  };

  Client& client_;
  std::mutex mutex_;
  std::map<std::string, Group> groups_;
};

}  // namespace snug::kube
