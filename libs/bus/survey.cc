#include "libs/bus/survey.h"

#include <random>
#include <utility>

#include "libs/base/mutex.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/bus/subjects.h"
#include "libs/os/wakeup.h"

namespace snug::bus {
namespace {

uint64_t NewId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>(1)(random);
}

}  // namespace

SurveyAnswer::SurveyAnswer(std::function<void(const v1::SurveyPart&)> send)
    : send_(std::move(send)) {
  part_.set_answer_id(NewId());
}

void SurveyAnswer::Add(v1::PodsAlike pods) {
  constexpr size_t kEnoughBytes = size_t{64} * 1024;
  bytes_ += pods.ByteSizeLong();
  *part_.add_pods() = std::move(pods);
  if (bytes_ < kEnoughBytes) return;
  send_(part_);
  part_.clear_pods();
  part_.set_number(part_.number() + 1);
  bytes_ = 0;
}

void SurveyAnswer::Finish(Partitions covered) {
  part_.set_partitions(covered.to_ullong());
  send_(part_);
}

void SurveyAnswersSoFar::Add(v1::SurveyPart part) {
  const uint64_t id = part.answer_id();
  const Partitions covered(part.partitions());
  std::vector<v1::SurveyPart>& parts = unfinished_[id];
  // After a gap, no part is the next one.
  if (part.number() != parts.size()) return;
  bytes_ += part.SpaceUsedLong();
  parts.push_back(std::move(part));
  if (covered.none()) return;
  const Partitions wanted = covered & missing_;
  for (v1::SurveyPart& each : parts) {
    for (v1::PodsAlike& pods : *each.mutable_pods()) {
      if (wanted[PartitionOf(pods.shared().meta().namespace_())]) take_(std::move(pods));
    }
  }
  missing_ &= ~covered;
  unfinished_.erase(id);
}

absl::Status TakeSurvey(Connection& bus, const std::string& instance,
                        std::function<void(v1::PodsAlike)> take, const std::stop_token& stop,
                        const SurveyLimits& limits) {
  // A scaler may have been starting, or taking a partition over.
  constexpr absl::Duration kAskAgainAfter = absl::Seconds(2);
  v1::SurveyRequest request;
  request.set_id(NewId());
  Mutex mutex;
  std::vector<std::string> arrived;
  os::Wakeup wakeup;
  const auto keep = [&](absl::string_view payload) {
    const MutexLock lock(mutex);
    arrived.emplace_back(payload);
    wakeup.Notify();
  };
  SNUG_ASSIGN_OR_RETURN(const Subscription subscription,
                        bus.Subscribe(SurveyAnswers(instance, request.id()), keep));
  SurveyAnswersSoFar answers(std::move(take));
  const Instant deadline = Instant::Now() + limits.patience;
  for (Instant next_request; answers.missing().any();) {
    if (Instant::Now() >= deadline) {
      return absl::DeadlineExceededError(absl::StrCat("no scaler has answered for ",
                                                      answers.missing().count(), " of the ",
                                                      kPartitionCount, " partitions"));
    }
    if (Instant::Now() >= next_request) {
      request.set_partitions(answers.missing().to_ullong());
      bus.Publish(SurveyRequests(instance), Encode(request)).IgnoreError();
      next_request = Instant::Now() + kAskAgainAfter;
    }
    if (!wakeup.WaitUntil(next_request, stop)) return absl::CancelledError("stopping");
    MutexLock lock(mutex);
    const std::vector<std::string> payloads = std::exchange(arrived, {});
    lock.Unlock();
    for (const std::string& payload : payloads) {
      if (v1::SurveyPart part; Decode(payload, part)) answers.Add(std::move(part));
      if (answers.bytes() > limits.most_mebibytes << 20U) {
        return absl::ResourceExhaustedError(
            absl::StrCat("the cluster's pods take over ", limits.most_mebibytes,
                         " MiB to describe; run `kubectl snug report -A`"));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace snug::bus
