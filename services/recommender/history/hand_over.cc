#include "services/recommender/history/hand_over.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "libs/base/backoff.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/log.h"

namespace snug::recommender {
namespace {

constexpr size_t kThreads = 16;

bool MayPass(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsUnavailable(status) ||
         absl::IsResourceExhausted(status) || absl::IsDeadlineExceeded(status);
}

// Returns those that are worth another try.
Histories::List SaveEachOnce(const Histories::List& histories, const SaveOne& save,
                             const std::stop_token& stop) {
  std::vector<absl::Status> results(histories.size());
  std::atomic<size_t> next = 0;
  const auto save_some = [&] {
    for (size_t at = next++; at < histories.size() && !stop.stop_requested(); at = next++)
      results[at] = save(*histories[at], stop);
  };
  std::vector<std::jthread> savers(std::min(kThreads, histories.size()));
  for (std::jthread& saver : savers) saver = std::jthread(save_some);
  savers.clear();

  Histories::List again;
  for (size_t at = 0; at < histories.size() && !stop.stop_requested(); ++at) {
    if (MayPass(results[at])) {
      again.push_back(histories[at]);
    } else if (!results[at].ok()) {
      log::Warning("cannot save a history",
                   {{"workload", histories[at]->key().ToString()}, results[at]});
    }
  }
  return again;
}

}  // namespace

size_t SaveAll(Histories::List histories, const SaveOne& save, absl::Duration patience,
               const std::stop_token& stop) {
  std::atomic<size_t> unsaved = histories.size();
  const std::stop_source given_up;
  const std::stop_callback pass_on(stop, [&] { given_up.request_stop(); });
  const std::jthread watchdog([&](const std::stop_token& ended) {
    size_t before = 0;
    do {
      before = unsaved;
    } while (os::Sleep(patience, ended) && unsaved != before);
    given_up.request_stop();
  });
  const SaveOne save_and_count = [&](History& history, const std::stop_token& token) {
    const absl::Status status = save(history, token);
    if (status.ok()) --unsaved;
    return status;
  };

  Backoff backoff(absl::Milliseconds(50), absl::Seconds(1));
  do {
    histories = SaveEachOnce(histories, save_and_count, given_up.get_token());
  } while (!histories.empty() && os::Sleep(backoff.Next(), given_up.get_token()));
  return unsaved;
}

}  // namespace snug::recommender
