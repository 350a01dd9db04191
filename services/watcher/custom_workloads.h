#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/base/clock.h"
#include "libs/workloads/custom_reader.h"

namespace snug::watcher {

// Which objects of custom kinds to read and how often, and what to publish of them. No I/O.
class CustomWorkloads {
 public:
  struct Named {
    // The controllers of pods and of built-in workloads.
    std::vector<workloads::CustomReference> owners;
    std::vector<workloads::CustomReference> by_vpas;
    std::vector<workloads::CustomReference> by_hpas;
  };

  struct Read {
    workloads::CustomReference target;
    bool is_owner = false;
    bool of_vpa = false;
    // Unset until the API server has answered.
    std::optional<v1::Workload> workload;
    bool tried = false;
    // The first list waits for it.
    bool awaited = false;
    // In a row.
    int failures = 0;
    Instant named_at;
  };

  explicit CustomWorkloads(double time_scale = 1) : time_scale_(time_scale) {}

  // Follows these and their owners from now on. Returns those that must be read at once.
  std::vector<ObjectKey> Follow(const Named& named, Instant now);
  // Null if it is not followed.
  const Read* Find(const ObjectKey& key) const;

  struct Noted {
    bool changed = false;
    absl::Duration again;
  };
  // Takes in the result of reading one that is followed.
  Noted Note(const ObjectKey& key, absl::StatusOr<v1::Workload> result);

  // Encoded for the bus. Readers take the first list for complete, and would drop what the last
  // watcher had told them, so there is none until what was named at the start has been tried.
  std::optional<std::map<ObjectKey, std::string>> List() const;

 private:
  using Reads = std::map<ObjectKey, Read>;

  // What one call of Follow has found so far.
  struct Pass {
    Instant now;
    Reads reads;
    std::vector<ObjectKey> due;
  };

  // The first reference to an object says how to read it. Null if there has been one.
  Read* Add(const workloads::CustomReference& target, bool awaited, Pass& pass);
  void AddOwnersOf(std::vector<Read*> level, Pass& pass);
  absl::Duration IntervalOf(const Read& read) const;
  std::vector<v1::ObjectRef> PossibleOwnersIn(const std::string& ns) const;

  const double time_scale_;
  Reads reads_;
  // Of those, by namespace.
  std::map<std::string, int64_t> counts_;
  bool has_followed_ = false;
  bool has_listed_ = false;
};

}  // namespace snug::watcher
