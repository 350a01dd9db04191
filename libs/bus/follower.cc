#include "libs/bus/follower.h"

#include <algorithm>

namespace snug::bus {
namespace {

// While a reader lags, compaction can move an object past a tick, so one mismatch proves nothing.
constexpr int kLastingMismatch = 3;
constexpr size_t kMostHeard = 256;

}  // namespace

bool Follower::Hear(const v1::Tick& tick, Instant published_after, Instant now) {
  // A lower epoch is a deposed watcher's, unless the higher one has gone silent.
  if (tick.epoch() < announced_epoch_ && now - announced_at_ < kStaleAfter) return false;
  if (tick.epoch() != announced_epoch_) heard_.clear();
  const bool news = heard_.empty();
  announced_epoch_ = tick.epoch();
  announced_at_ = now;
  heard_.push_back({.number = tick.number(), .published_after = published_after, .at = now});
  if (heard_.size() > kMostHeard) heard_.pop_front();
  return news;
}

bool Follower::ReadTick(const v1::Tick& tick, bool digests_match, Instant unheard_after) {
  // A tick from before the first that was heard may be of any age.
  if (tick.epoch() != reading_.epoch || tick.epoch() != announced_epoch_ || heard_.empty() ||
      tick.number() < heard_.front().number) {
    return false;
  }
  reading_.last_tick = tick.number();
  if (!digests_match) {
    const bool caught_up = tick.number() >= heard_.back().number;
    reading_.mismatches += caught_up ? 1 : 0;
    reading_.confirmed_at = Instant();
    return false;
  }
  Instant published_after = unheard_after;
  if (tick.number() <= heard_.back().number) {
    // Its own announcement, or the one before it if that was lost.
    for (const Heard& heard : heard_) {
      if (heard.number <= tick.number()) published_after = heard.published_after;
    }
  }
  reading_.confirmed_at = published_after - absl::Milliseconds(tick.view_age_millis());
  last_confirmed_at_ = reading_.confirmed_at;
  reading_.ever_matched = true;
  reading_.mismatches = 0;
  backoff_.Reset();
  replay_not_before_ = Instant();
  return true;
}

void Follower::Abandon() {
  reading_ = {};
  heard_.clear();
}

Follower::Action Follower::Next(Instant now) {
  Action action{.request_tick = !InSync(now)};
  const bool diverged = reading_.mismatches >= kLastingMismatch;
  const bool needs_replay = reading_.epoch != announced_epoch_ || diverged || IsStalled(now);
  if (heard_.empty() || !needs_replay || now < replay_not_before_) return action;

  if (diverged && !reading_.ever_matched) action.damaged_epoch = reading_.epoch;
  action.replay_epoch = announced_epoch_;
  reading_ = {.epoch = announced_epoch_};
  last_progress_ = now;
  replay_not_before_ = now + backoff_.Next();
  return action;
}

bool Follower::InSync(Instant now) const {
  return reading_.epoch == announced_epoch_ && now - reading_.confirmed_at < kStaleAfter;
}

bool Follower::IsStalled(Instant now) const {
  const auto unread = std::ranges::find_if(
      heard_, [this](const Heard& heard) { return heard.number > reading_.last_tick; });
  return unread != heard_.end() && now - std::max(unread->at, last_progress_) > kStalledAfter;
}

}  // namespace snug::bus
