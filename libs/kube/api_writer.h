#pragma once

#include <functional>
#include <string>

#include "libs/base/mutex.h"
#include "libs/kube/discovery.h"
#include "libs/kube/writer.h"

namespace snug::kube {

// Every write to a user's object goes through here, so that pacing, ownership and --dry-run hold
// for all of them. Thread-safe.
class ApiWriter final : public Writer {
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

  ApiWriter(Client& client, Registry& registry, Options options);

  absl::Status Apply(const apis::Kind& kind, const v1::ObjectMeta& object, const Patch& patch,
                     const std::stop_token& stop) override;
  absl::Status ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object, Patch patch,
                             const std::stop_token& stop) override;
  absl::Status Create(const apis::Kind& kind, const ObjectKey& key, const Patch& patch,
                      const std::stop_token& stop) override;
  absl::Status Delete(const apis::Kind& kind, const v1::ObjectMeta& object, const std::string& why,
                      const std::stop_token& stop) override;
  bool dry_run() const override { return options_.dry_run; }

  Discovery& discovery() { return discovery_; }

 protected:
  absl::Status CreateEvent(const apis::Kind& kind, const v1::ObjectMeta& object, const Event& event,
                           const std::stop_token& stop) override;

 private:
  absl::Status Write(const apis::Kind& kind, const ObjectKey& key, const Patch& patch, Call call);
  absl::Status Send(const std::string& ns, Call call);
  absl::Duration ReserveSlot();

  Client& client_;
  const Options options_;
  Discovery discovery_;
  Counters& writes_;

  Mutex pacing_;
  Instant next_slot_ ABSL_GUARDED_BY(pacing_);
};

}  // namespace snug::kube
