#pragma once

#include <map>
#include <stop_token>
#include <string>

#include <absl/status/status.h>

#include "libs/apis/kinds.h"
#include "libs/base/clock.h"
#include "libs/base/mutex.h"
#include "libs/kube/patch.h"
#include "snug/v1/meta.pb.h"

namespace snug::kube {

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

// Takes a reconciler's writes and Events. ApiWriter sends them to the API server, and a test or a
// simulation has a writer of its own. The codes of errors are those of ErrorOf.
class Writer {
 public:
  explicit Writer(const Clock& clock) : clock_(clock) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  virtual absl::Status Apply(const apis::Kind& kind, const v1::ObjectMeta& object,
                             const Patch& patch, const std::stop_token& stop) = 0;
  // To `/status` if the kind has it, as otherwise the server would drop or refuse the patch.
  virtual absl::Status ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                                     Patch patch, const std::stop_token& stop) = 0;
  // Posts `patch.body` to the collection if `key` has no name, and else to the subresource. It does
  // not wait out a 429, which from an eviction is a budget's refusal.
  virtual absl::Status Create(const apis::Kind& kind, const ObjectKey& key, const Patch& patch,
                              const std::stop_token& stop) = 0;
  // Only if it still has the UID and version in `object`.
  virtual absl::Status Delete(const apis::Kind& kind, const v1::ObjectMeta& object,
                              const std::string& why, const std::stop_token& stop) = 0;
  // In a dry run, writes succeed but never come back as changes.
  virtual bool dry_run() const = 0;

  // Best effort: a failure is logged. Returns false if the Event was a repeat.
  bool Record(const apis::Kind& kind, const v1::ObjectMeta& object, const Event& event,
              const std::stop_token& stop);
  // Returns whether the watcher could not read the object, and if so, records why.
  bool RecordIfMalformed(const apis::Kind& kind, const v1::ObjectMeta& object,
                         const std::stop_token& stop);

 protected:
  virtual absl::Status CreateEvent(const apis::Kind& kind, const v1::ObjectMeta& object,
                                   const Event& event, const std::stop_token& stop) = 0;

 private:
  bool IsRepeat(const v1::ObjectMeta& object, const Event& event);

  const Clock& clock_;
  Mutex mutex_;
  std::map<uint64_t, Instant> quiet_until_ ABSL_GUARDED_BY(mutex_);
  Instant next_sweep_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::kube
