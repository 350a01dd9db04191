#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>

#include "snug/v1/pod.pb.h"

namespace snug {

enum class QosClass : uint8_t { kBestEffort, kBurstable, kGuaranteed };

// The class that the API server computes from the spec. Init containers count; zero means unset.
QosClass QosClassOf(const v1::Pod& pod);
absl::string_view NameOf(QosClass qos);

}  // namespace snug
