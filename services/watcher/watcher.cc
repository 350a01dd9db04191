#include "services/watcher/watcher.h"

#include "libs/base/status.h"
#include "libs/bus/publisher.h"

namespace snug::watcher {
namespace {

constexpr const char* kUsageUnit = "usage";

}  // namespace

// One kind on its way from the API server to the bus, for as long as this object lives. The two
// halves have a thread each, so a slow bus never holds up the watch.
class Watcher::Feed {
 public:
  Feed(runtime::Service& service, const Projection& projection,
       bus::Publisher::EpochSource next_epoch)
      : publisher_(service.bus(), service.registry(),
                   {.instance = service.options().instance, .kind = projection.source.kind.Id()},
                   std::move(next_epoch)),
        reflector_(service.client(), service.registry(), projection.source,
                   {.project = projection.project,
                    .replace = std::bind_front(&bus::Publisher::Replace, &publisher_),
                    .update = std::bind_front(&bus::Publisher::Update, &publisher_),
                    .out_of_touch_since =
                        std::bind_front(&bus::Publisher::SetOutOfTouchSince, &publisher_)}),
        publishing_(std::bind_front(&bus::Publisher::Run, &publisher_), stop_.get_token()) {
    // An ignored kind is still announced, as empty, for readers that were told otherwise.
    if (service.options().IgnoredKinds().contains(projection.source.kind.Id())) {
      publisher_.Replace({});
    } else {
      watching_ =
          std::jthread(std::bind_front(&kube::Reflector::Run, &reflector_), stop_.get_token());
    }
  }
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { RequestStop(); }

  void RequestStop() { stop_.request_stop(); }
  bool IsAnnounced() const { return publisher_.IsAnnounced(); }

 private:
  bus::Publisher publisher_;
  kube::Reflector reflector_;
  std::stop_source stop_;
  std::jthread publishing_;
  std::jthread watching_;
};

Watcher::Watcher(runtime::Service& service, UsagePoller::Source usage)
    : service_(service),
      oom_reporter_(service),
      usage_poller_(service, usage),
      projections_(
          Projections(service.registry(), std::bind_front(&OomReporter::Observe, &oom_reporter_))),
      membership_(service, AllUnits(), std::bind_front(&Watcher::Hold, this)) {}

Watcher::~Watcher() { Hold({}); }

absl::Status Watcher::Serve() {
  return service_.Serve({std::bind_front(&runtime::Membership::Run, &membership_),
                         std::bind_front(&OomReporter::Run, &oom_reporter_)},
                        std::bind_front(&Watcher::Readiness, this));
}

runtime::Units Watcher::AllUnits() const {
  runtime::Units units = {kUsageUnit};
  for (const Projection& projection : projections_) units.insert(projection.source.kind.Id());
  return units;
}

void Watcher::Hold(const runtime::Units& units) {
  if (units.contains(kUsageUnit) != polling_.joinable()) {
    polling_ = polling_.joinable()
                   ? std::jthread()
                   : std::jthread(std::bind_front(&UsagePoller::Run, &usage_poller_));
  }
  // Joined together, once the lock is released.
  std::vector<std::unique_ptr<Feed>> stopping;
  const std::scoped_lock lock(mutex_);
  for (const Projection& projection : projections_) {
    const std::string kind = projection.source.kind.Id();
    if (units.contains(kind) == feeds_.contains(kind)) continue;
    if (units.contains(kind)) {
      feeds_[kind] = std::make_unique<Feed>(
          service_, projection,
          std::bind_front(&runtime::Membership::NextEpoch, &membership_, kind));
    } else {
      stopping.emplace_back(std::move(feeds_.extract(kind).mapped()))->RequestStop();
    }
  }
}

absl::Status Watcher::Readiness() const {
  SNUG_RETURN_IF_ERROR(service_.bus().Health());
  SNUG_RETURN_IF_ERROR(membership_.Health());
  const std::scoped_lock lock(mutex_);
  for (const auto& [kind, feed] : feeds_) {
    if (!feed->IsAnnounced()) return absl::UnavailableError("has yet to publish " + kind);
  }
  return absl::OkStatus();
}

}  // namespace snug::watcher
