#pragma once

#include <optional>
#include <string>

#include "libs/kube/writer.h"
#include "snug/v1/pod.pb.h"
#include "snug/v1/scaler.pb.h"

// What a node agent's report of a container's phase leads to.
namespace snug::scaler {

// Names the field that is missing or wrong.
absl::Status Validate(const v1::ReportStatusRequest& report);

struct ReportOutcome {
  std::optional<std::string> label_patch;
  // In the words of zeropod's manager.
  std::optional<kube::Event> event;
};

// Fails if `pod` is not the one that the report is about, or has no such container.
absl::StatusOr<ReportOutcome> OutcomeOf(const v1::ReportStatusRequest& report, const v1::Pod& pod);

}  // namespace snug::scaler
