#pragma once

// What the readers of the kubelet's cAdvisor metrics share.
namespace snug::promql {

inline constexpr const char* kMemoryMetric = "container_memory_working_set_bytes";

// The series without a container are the pod's total, and "POD" is its sandbox.
inline constexpr const char* kRealContainers = R"(container!="",container!="POD")";

// Gives one row for each node and scraper, since all labels of all containers would be too much.
inline constexpr const char* kCensus =
    "count without (namespace, pod, container, id, name, image, cpu)";

inline bool IsUsage(double value) { return value >= 0 && value < 1e15; }

}  // namespace snug::promql
