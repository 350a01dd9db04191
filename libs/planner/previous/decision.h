#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/planner/previous/inputs.h"

namespace snug::previous {

struct Remark {
  Reason reason;
  std::string container;  // Empty if the step concerns the whole pod.
  std::string detail;

  std::string ToString() const { return container.empty() ? detail : container + ": " + detail; }
};
using Remarks = std::vector<Remark>;
using Shrinks = google::protobuf::RepeatedPtrField<v1::Shrink>;

struct Decision {
  // The change if there is one, else the first obstacle, else why there is nothing to do.
  Reason reason = Reason::kNoPolicy;
  // The pod as it should be, with what its annotations must remember. Unset: leave it alone.
  std::optional<v1::Pod> pod;
  // Whether any request or limit differs. If not, only annotations do.
  bool resizes = false;
  // Whether the resize restarts a container that is serving.
  bool restarts = false;
  // If there are any, the pod is the first to try them, and that must be recorded beforehand.
  Shrinks canary;
  Remarks remarks;

  // Whether the pod should make way for a new one.
  bool Evicts() const { return reason == Reason::kEvicted; }
  // Such a plan needs a turn.
  bool Disrupts() const { return restarts || Evicts(); }
  bool Took(Reason remark) const;
  // The steps in one line.
  std::string Explain() const;
};

// A plan in the making.
struct Draft {
  v1::Pod pod;
  Remarks remarks;
  Shrinks canary;
};

bool Took(const Remarks& remarks, Reason reason);

// The time since a stored moment.
inline absl::Duration Since(int64_t unix_seconds, absl::Time now) {
  return now - absl::FromUnixSeconds(unix_seconds);
}

}  // namespace snug::previous
