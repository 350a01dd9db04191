#pragma once

#include <map>
#include <string>

#include "libs/apis/kinds.h"
#include "libs/base/mutex.h"
#include "libs/kube/client.h"

namespace snug::kube {

// What the API server serves. Answers are kept briefly, as CRDs and servers get upgraded.
// Thread-safe.
class Discovery {
 public:
  explicit Discovery(Client& client) : client_(client) {}

  absl::StatusOr<bool> HasSubresource(const apis::Kind& kind, absl::string_view subresource,
                                      const std::stop_token& stop);

  // The plural of a namespaced kind.
  absl::StatusOr<std::string> PluralOf(const std::string& api_version, const std::string& kind,
                                       const std::stop_token& stop);

  // The APIResourceList of the kind's group and version. NotFound if that lacks the kind.
  absl::StatusOr<JsonDocument> Resources(const apis::Kind& kind, const std::stop_token& stop);

 private:
  struct Group {
    absl::StatusOr<JsonDocument> list;
    Instant fetched;
  };

  Client& client_;
  Mutex mutex_;
  std::map<std::string, Group> groups_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::kube
