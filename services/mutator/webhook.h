#pragma once

#include "libs/apis/admission.h"
#include "libs/bus/decisions.h"
#include "libs/bus/mirrors.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/factors/permissions.h"
#include "libs/http/server.h"
#include "libs/runtime/service.h"
#include "services/mutator/planning_shares.h"

namespace snug::mutator {

// Answers AdmissionReviews from the mirrors, with no call of its own. It denies only an invalid VPA
// of either kind, and warns of mistaken labels and annotations. Whatever else goes wrong, the
// object is admitted as it is.
class Webhook {
 public:
  Webhook(runtime::Service& service, bus::Mirrors& mirrors, const cluster_state::ClusterView& view,
          bus::DecisionSender& decisions, factors::Permissions permissions);

  http::Reply Answer(const http::Incoming& incoming) const;

 private:
  apis::Verdict Admit(const apis::AdmissionRequest& request) const;
  // Admits the object as it is if its namespace has had its share of the time.
  apis::Verdict PlanWithinShare(const apis::AdmissionRequest& request) const;
  apis::Verdict SizePod(const apis::AdmissionRequest& request) const;
  apis::Verdict ValidateVpa(const apis::AdmissionRequest& request) const;
  apis::Verdict ValidateKatalystVpa(const apis::AdmissionRequest& request) const;
  apis::Verdict KeepScaledFields(const apis::AdmissionRequest& request) const;

  const runtime::Options& options_;
  const bus::Mirrors& mirrors_;
  bus::DecisionSender& decisions_;
  const factors::Permissions permissions_;
  const cluster_state::ClusterView& view_;
  const MalformedInput malformed_;
  Counters& admissions_;
  prometheus::Histogram& duration_;
  mutable PlanningShares shares_;
};

}  // namespace snug::mutator
