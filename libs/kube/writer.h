#pragma once

#include <functional>
#include <map>
#include <string>

#include "libs/base/mutex.h"
#include "libs/kube/discovery.h"
#include "snug/v1/meta.pb.h"

namespace snug::kube {

struct Patch {
  std::string subresource;
  std::string content_type = kMergePatch;
  std::string body;
  // For the log.
  std::string why;
};

// As long as the API server keeps an Event by default.
inline constexpr absl::Duration kEventLifetime = absl::Hours(1);

struct Event {
  bool warning = false;
  std::string reason;
  std::string message;
  std::string field_path;
  // No other Event with this reason is sent for the object within this time.
  absl::Duration quiet_for;
};

// Every write to a user's object goes through here, so that pacing, ownership and --dry-run hold
// for all of them. Thread-safe.
class Writer {
 public:
  struct Options {
    std::string component;
    bool dry_run = false;
    // A dry run writes UsageHistories all the same.
    bool keep_history = false;
    double writes_per_second = 50;
    int64_t burst = 100;
    // Asked at the last moment before each write.
    std::function<bool(const std::string& ns)> owns;
  };

  Writer(Client& client, Registry& registry, Options options);

  absl::Status Apply(const apis::Kind& kind, const v1::ObjectMeta& object, const Patch& patch,
                     const std::stop_token& stop);
  // To `/status` if the kind has it, as otherwise the server would drop or refuse the patch.
  absl::Status ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object, Patch patch,
                             const std::stop_token& stop);
  // Posts `patch.body` to the collection if `key` has no name, and else to the subresource. It does
  // not wait out a 429, which from an eviction is a budget's refusal.
  absl::Status Create(const apis::Kind& kind, const ObjectKey& key, const Patch& patch,
                      const std::stop_token& stop);
  // Only if it still has the UID and version in `object`.
  absl::Status Delete(const apis::Kind& kind, const v1::ObjectMeta& object, const std::string& why,
                      const std::stop_token& stop);
  // Best effort: a failure is logged. Returns false if the Event was a repeat.
  bool Record(const apis::Kind& kind, const v1::ObjectMeta& object, const Event& event,
              const std::stop_token& stop);
  // Returns whether the watcher could not read the object, and if so, records why.
  bool RecordIfMalformed(const apis::Kind& kind, const v1::ObjectMeta& object,
                         const std::stop_token& stop);

  bool dry_run() const { return options_.dry_run; }
  Discovery& discovery() { return discovery_; }

 private:
  absl::Status Write(const apis::Kind& kind, const ObjectKey& key, const Patch& patch, Call call);
  absl::Status Send(const std::string& ns, Call call);
  absl::Duration ReserveSlot();
  bool IsRepeat(const v1::ObjectMeta& object, const Event& event);

  Client& client_;
  const Options options_;
  Discovery discovery_;
  Counters& writes_;

  Mutex mutex_;
  Instant next_slot_ ABSL_GUARDED_BY(mutex_);
  std::map<uint64_t, Instant> quiet_until_ ABSL_GUARDED_BY(mutex_);
  Instant next_sweep_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::kube
