#include "libs/forecast/container_history.h"

#include <algorithm>
#include <cmath>

#include "libs/apis/memory_peaks.h"
#include "libs/base/status.h"
#include "libs/forecast/daily_cycle.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::forecast {
namespace {

// Rounds up, as the metrics API does, but not for an error in the last bit.
int64_t WholeAmount(double amount) {
  return static_cast<int64_t>(
      std::ceil(std::clamp(amount - 1e-6, 0.0, static_cast<double>(kLargestAmount))));
}

// Moves a histogram's samples on in time, so that those from `last` are from `now`.
void MoveTo(v1::SavedHistogram& histogram, absl::Time last, absl::Time now,
            absl::Duration half_life) {
  const absl::Time reference = absl::FromUnixMillis(histogram.reference_unix_millis());
  const double factor = std::exp2(absl::FDivDuration(reference - last, half_life));
  for (double& weight : *histogram.mutable_weights()) weight *= factor;
  histogram.set_reference_unix_millis(absl::ToUnixMillis(now));
}

// Histograms have no order in time, so every hour gets the whole spread of CPU, and the daily peaks
// of memory take turns, the highest last.
Hour HourLike(const PercentileModel& model, int64_t age) {
  const auto level = [&](Resource resource, size_t part) {
    const std::optional<int64_t> amount = model.Percentile(resource, Hour::RankOf(part));
    return amount ? LevelOf(*amount) : kUnknown;
  };
  Hour hour;
  for (size_t part = 0; part < Hour::kCpuParts; ++part)
    hour.cpu.at(part) = level(Resource::kCpu, part);
  hour.memory =
      level(Resource::kMemory, Hour::kCpuParts - 1 - (static_cast<size_t>(age) % Hour::kCpuParts));
  // However rare and faded the highest peak is, limits must stay above it.
  if (const std::optional<int64_t> peak = model.Percentile(Resource::kMemory, 1); peak && age == 0)
    hour.memory = LevelOf(*peak);
  return hour;
}

}  // namespace

ContainerHistory::ContainerHistory(const Settings& settings)
    : settings_(settings), usage_(settings.hour), minutes_(HourlyUsage::ByMinute(settings.hour)) {
  if (settings.model == Model::kVpa) percentiles_ = std::make_unique<PercentileModel>(settings);
}

absl::StatusOr<ContainerHistory> ContainerHistory::Restore(const v1::SavedContainer& saved,
                                                           const Settings& settings) {
  ContainerHistory history(settings);
  SNUG_RETURN_IF_ERROR(history.usage_.Restore(saved.hours()));
  if (history.percentiles_) {
    SNUG_RETURN_IF_ERROR(history.percentiles_->Restore(saved.vpa()));
  } else if (saved.has_snug()) {
    SNUG_RETURN_IF_ERROR(history.risk_.Restore(saved.snug()));
    if (saved.has_minutes()) {
      SNUG_RETURN_IF_ERROR(history.minutes_.Restore(saved.minutes()));
    }
  }
  history.first_sample_ = absl::FromUnixMillis(saved.first_sample_unix_millis());
  history.last_sample_ = absl::FromUnixMillis(saved.last_sample_unix_millis());
  history.last_kill_ = absl::FromUnixMillis(saved.last_kill_unix_millis());
  history.whole_runs_ = std::clamp<int64_t>(saved.whole_runs(), 0, kRunsToShrink);
  history.last_run_ = absl::FromUnixMillis(saved.last_run_unix_millis());
  history.memory_is_need_ = saved.memory_is_need();
  return history;
}

absl::StatusOr<ContainerHistory> ContainerHistory::Import(v1::SavedPercentileModel histograms,
                                                          const Settings& settings,
                                                          absl::Time now) {
  // Upstream's clock is real, whatever --time-scale says.
  const double scale = absl::FDivDuration(absl::Hours(1), settings.hour);
  const absl::Time last = absl::FromUnixMillis(histograms.last_cpu_unix_millis());
  const absl::Duration span = last - absl::FromUnixMillis(histograms.first_cpu_unix_millis());
  if (histograms.cpu_samples() <= 0) return Invalid("it has no samples");
  if (now - last > absl::Hours(kHoursKept))
    return Invalid("its last sample is over eight days old");
  MoveTo(*histograms.mutable_cores(), last, now, settings.cpu.half_life * scale);
  MoveTo(*histograms.mutable_peak_bytes(), last, now, settings.memory.half_life * scale);
  PercentileModel model(settings);
  SNUG_RETURN_IF_ERROR(model.Restore(histograms));

  ContainerHistory history(settings);
  // Upstream takes a sample a minute, so their number also bounds the hours that it saw.
  const int64_t hours = std::min(
      {absl::ToInt64Hours(span), histograms.cpu_samples() / kMinutesPerHour, kHoursKept - 1});
  for (int64_t age = hours; age >= 0; --age) {
    const absl::Time at = now - settings.hour * age;
    Hour hour = HourLike(model, age);
    hour.number = history.usage_.HourOf(at) - 1;
    history.usage_.Add(hour);
    history.NoteSample(at);
  }
  if (history.percentiles_) *history.percentiles_ = std::move(model);
  return history;
}

void ContainerHistory::AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at,
                              std::optional<absl::Time> come) {
  if (millicores < 0) return;
  NoteSample(at);
  usage_.AddCpu(millicores, at);
  if (percentiles_) {
    percentiles_->AddCpu(pod_uid, millicores, at);
  } else if (come && !settings_.steady) {
    minutes_.AddCpu(millicores, *come);
  }
}

void ContainerHistory::AddMemory(const std::string& pod_uid, int64_t bytes, absl::Time at) {
  if (bytes < 0) return;
  NoteSample(at);
  usage_.AddMemory(bytes, at);
  if (percentiles_) percentiles_->AddMemory(pod_uid, bytes, at, settings_);
}

void ContainerHistory::AddRecorded(const Sample& sample, absl::Duration step) {
  const std::string pod = "recorded";
  // Upstream's model counts on a sample a minute.
  const int64_t copies =
      percentiles_ ? std::clamp<int64_t>(absl::ToInt64Minutes(step), 1, kMinutesPerHour) : 1;
  // It also drops a fraction of a millicore when it reads history.
  const auto millicores = [this](double cores) {
    return WholeAmount(percentiles_ ? std::trunc(cores * 1000) : cores * 1000);
  };
  for (int64_t before = copies - 1; before >= 0; --before) {
    const absl::Time at = sample.at - absl::Minutes(before);
    if (sample.cores) AddCpu(pod, millicores(*sample.cores), at);
    if (sample.bytes) AddMemory(pod, WholeAmount(*sample.bytes), at);
  }
}

void ContainerHistory::AddOomKill(const std::string& pod_uid, const OomKill& kill) {
  const bool repeat = kill.at <= last_kill_;
  NoteSample(kill.at);
  last_kill_ = std::max(last_kill_, kill.at);
  if (kill.evicted) usage_.AddMemory(kill.reached_bytes, kill.at);
  if (percentiles_) {
    percentiles_->AddOomKill(pod_uid, kill.evicted ? kill.reached_bytes : kill.request_bytes,
                             kill.at, settings_);
    return;
  }
  // The peak may have risen harmlessly since a kill that is repeated.
  if (!kill.evicted && (repeat || kill.reached_bytes > 0)) return;
  // The node ran out, and only a higher request guards against that.
  const Level seen = usage_.PeakSince(Resource::kMemory, usage_.HourOf(kill.at) - kHoursPerDay);
  int64_t used = kill.reached_bytes;
  if (used == 0) used = seen == kUnknown ? kill.request_bytes : AmountOf(seen);
  risk_.ForgetKillUpTo(kill.at - settings_.memory_window * settings_.window_count);
  risk_.AddOomKill(settings_.Bumped(used), kill.at);
}

void ContainerHistory::AddWholeRun(absl::Time ended) {
  if (std::exchange(last_run_, ended) != ended)
    whole_runs_ = std::min(whole_runs_ + 1, kRunsToShrink);
}

void ContainerHistory::CountRecordedRuns() {
  int64_t stretches = 0;
  int64_t before = 0;
  for (const Hour& hour : usage_.Until(usage_.OpenHour().number))
    stretches += std::exchange(before, hour.number) + 1 == hour.number ? 0 : 1;
  whole_runs_ = std::clamp(stretches - 2, whole_runs_, kRunsToShrink);
}

void ContainerHistory::KeepOnlyNeed(int64_t template_limit, absl::Time now) {
  memory_is_need_ = true;
  usage_.ForgetHoursBefore(usage_.HourOf(now) - kHoursKept);
  risk_.ForgetTarget();
  if (template_limit <= 0) return;
  usage_.ForgetMemoryFrom(LevelOf(template_limit));
  risk_.ForgetKillUpTo(absl::InfiniteFuture());
}

void ContainerHistory::NoteSample(absl::Time at) {
  if (percentiles_ && at - last_sample_ >= settings_.memory_window * settings_.window_count)
    *percentiles_ = PercentileModel(settings_);
  first_sample_ = std::min(first_sample_, at);
  last_sample_ = std::max(last_sample_, at);
}

void ContainerHistory::Merge(const ContainerHistory& other) {
  usage_.Merge(other.usage_);
  minutes_.Merge(other.minutes_);
  if (percentiles_ && other.percentiles_) percentiles_->Merge(*other.percentiles_);
  MergeFacts(other);
}

void ContainerHistory::Unite(ContainerHistory other, absl::Time now) {
  const auto length = [hour = usage_.HourOf(now)](const ContainerHistory& history) {
    return history.usage_.Until(hour).size();
  };
  if (length(other) > length(*this)) std::swap(*this, other);
  // A wrong clock has dated it, and its hours would push out the real ones.
  if (other.last_sample_ > std::max(now, last_sample_) + settings_.hour * kHoursPerDay) return;
  usage_.Unite(other.usage_);
  minutes_.Unite(other.minutes_);
  if (percentiles_ && other.percentiles_) percentiles_->Unite(*other.percentiles_);
  other.risk_.ForgetKillUpTo(now - settings_.memory_window * settings_.window_count);
  MergeFacts(other);
}

void ContainerHistory::MergeFacts(const ContainerHistory& other) {
  risk_.Merge(other.risk_);
  first_sample_ = std::min(first_sample_, other.first_sample_);
  last_sample_ = std::max(last_sample_, other.last_sample_);
  last_kill_ = std::max(last_kill_, other.last_kill_);
  whole_runs_ = std::max(whole_runs_, other.whole_runs_);
  last_run_ = std::max(last_run_, other.last_run_);
  memory_is_need_ = memory_is_need_ && other.memory_is_need_;
}

RiskModel::Situation ContainerHistory::SituationAt(absl::Time now) const {
  return {
      .usage = usage_, .minutes = minutes_, .settings = settings_, .thin = IsThin(), .now = now};
}

bool ContainerHistory::Refresh(absl::Time now) {
  return !percentiles_ && risk_.Refresh(SituationAt(now));
}

bool ContainerHistory::HasNews(absl::Time now) const {
  return percentiles_ || risk_.HasNews(SituationAt(now));
}

void ContainerHistory::ForgetPodsOtherThan(const std::set<std::string>& pod_uids) {
  if (percentiles_) percentiles_->ForgetPodsOtherThan(pod_uids);
}

std::optional<Estimate> ContainerHistory::EstimateFor(Resource resource) const {
  return percentiles_ ? percentiles_->EstimateFor(resource, settings_)
                      : risk_.EstimateFor(resource, settings_);
}

std::optional<int64_t> ContainerHistory::Peak(Resource resource, absl::Time now) const {
  const Level peak = usage_.PeakSince(resource, usage_.HourOf(now) - kHoursKept);
  if (peak == kUnknown) return std::nullopt;
  return AmountOf(peak);
}

int64_t ContainerHistory::MemoryLimitFloor(absl::Time now) const {
  return apis::LimitFloorAbove(Peak(Resource::kMemory, now).value_or(0));
}

Lack ContainerHistory::Lacks() const {
  if (percentiles_) return Lack::kNothing;
  const absl::Duration span = last_sample_ - first_sample_;
  const absl::Duration day = settings_.hour * kHoursPerDay;
  // The span is not enough: a job that runs once a day is a day old after two samples.
  const bool has_hours = usage_.hours_sampled() >= kHoursPerDay;
  if (!has_hours && whole_runs_ < kRunsToShrink) return Lack::kHoursOrRuns;
  // A lower limit would kill a weekly run that is heavier than the few that were seen.
  if ((whole_runs_ > 0 || !has_hours) && !settings_.limit_stays && span < day * 7)
    return Lack::kAWeek;
  return span < day ? Lack::kADay : Lack::kNothing;
}

bool ContainerHistory::LacksAWorkingDay() const {
  if (percentiles_ || settings_.hour != absl::Hours(1) || first_sample_ > last_sample_)
    return false;
  return WorkingTime(first_sample_, last_sample_) < absl::Hours(kHoursPerDay);
}

absl::Time ContainerHistory::ExpiresAt() const {
  return last_sample_ +
         std::max(settings_.hour * kHoursKept, settings_.memory_window * settings_.window_count);
}

void ContainerHistory::Save(v1::SavedContainer& saved) const {
  usage_.Save(*saved.mutable_hours());
  if (percentiles_) {
    percentiles_->Save(*saved.mutable_vpa());
  } else {
    risk_.Save(*saved.mutable_snug());
    if (!settings_.steady) minutes_.Save(*saved.mutable_minutes());
  }
  saved.set_first_sample_unix_millis(absl::ToUnixMillis(first_sample_));
  saved.set_last_sample_unix_millis(absl::ToUnixMillis(last_sample_));
  saved.set_last_kill_unix_millis(absl::ToUnixMillis(last_kill_));
  saved.set_whole_runs(whole_runs_);
  saved.set_last_run_unix_millis(absl::ToUnixMillis(last_run_));
  saved.set_memory_is_need(memory_is_need_);
}

}  // namespace snug::forecast
