#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libs/apis/limit_settings.h"
#include "libs/forecast/sample.h"
#include "libs/forecast/settings.h"
#include "snug/v1/pod.pb.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/record.pb.h"

// Which use counts as need. Use depends on the limit, and whatever a history learns spreads to
// every replica.
namespace snug::forecast {

// The container's size in its pod's template, as far as the pod remembers it.
v1::Requirements TemplateOf(const v1::Container& container);

// The memory limit that the container runs with; zero if it has none.
int64_t MemoryLimitOf(const v1::Container& container);

// Use at the CPU limit is only a lower bound of need.
int64_t CpuNeed(const v1::Container& container, int64_t millicores, Model model);

// Whether the container runs with a CPU limit that was raised for it, and has yet to end its
// throttling. One that spins would take all replicas to its bound.
bool TriesCpuRaise(const v1::SizingRecord& record, const v1::Pod& pod,
                   const v1::Container& container);

// What judges one workload's memory use.
struct MemoryEvidence {
  Model model;
  const v1::SizingPolicy& policy;
  const apis::LimitSettings& limit_settings;
  const v1::SizingRecord& record;

  // The most memory that the user allows the container.
  std::optional<int64_t> Cap(const std::string& container) const;

  // A limit that follows its request has no bound of its own.
  bool KeepsRatio(const v1::Container& container) const;

  // What a sample counts as; nothing if it is left out. A job's pod counts while it tries a raise,
  // since it has ended before the raise can be called a cure.
  std::optional<int64_t> Need(const v1::Pod& pod, const v1::Container& container, bool of_job,
                              int64_t bytes) const;

  // Whether its limit is above what Snug's own rule allows. Only release 0.1.0 made such limits.
  bool IsInflated(const v1::Container& container) const;

  // The same as Need for a sample from Prometheus, which tells neither the pod nor its limit.
  struct Past {
    std::string container;
    // Zero if there is none, or it is unknown.
    int64_t template_limit = 0;
    bool keeps_ratio = false;
    // Release 0.1.0 may have raised the limit without cause.
    bool inflated = false;
    bool of_job = false;
  };
  Sample Need(const Past& past, Sample sample) const;
};

}  // namespace snug::forecast
