#pragma once

#include "libs/apis/admission.h"
#include "libs/http/server.h"
#include "libs/runtime/policy_view.h"

namespace snug::mutator {

// Answers AdmissionReviews from the mirrors, with no call of its own. It never denies: whatever
// goes wrong, the pod is admitted as it is.
class Webhook {
 public:
  Webhook(bus::Mirrors& mirrors, Registry& registry, bool dry_run);

  http::Reply Answer(const http::Incoming& incoming) const;

 private:
  // Empty for no change.
  std::string PatchFor(const apis::AdmissionRequest& request) const;

  const bus::Mirrors& mirrors_;
  const runtime::PlanningView view_;
  const bool dry_run_;
  const MalformedInput malformed_;
  Counters& admissions_;
  prometheus::Histogram& duration_;
};

}  // namespace snug::mutator
