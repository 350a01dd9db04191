#include "services/watcher/watcher.h"

#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/bus/publisher.h"
#include "libs/resources/containers.h"
#include "services/watcher/node_counter.h"
#include "services/watcher/owner_mirror.h"
#include "services/watcher/scale_poller.h"

namespace snug::watcher {
namespace {

constexpr const char* kUsageUnit = "usage";

// Two kinds may share a claim, which gives out one epoch at a time.
bus::Publisher::EpochSource OneAtATime(bus::Publisher::EpochSource next_epoch) {
  return [next_epoch = std::move(next_epoch),
          mutex = std::make_shared<Mutex>()](const std::stop_token& stop) {
    const MutexLock lock(*mutex);
    return next_epoch(stop);
  };
}

// The nodes' usage is derived from the pods, so it goes with their feed and their claim.
struct NodeFeed {
  NodeFeed(runtime::Service& service, bus::Publisher::EpochSource next_epoch,
           const std::stop_token& stop)
      : publisher(service.bus(), service.registry(),
                  {.instance = service.options().instance, .kind = apis::kNodeUsage.Id()},
                  std::move(next_epoch)),
        publishing(std::bind_front(&bus::Publisher::Run, &publisher), stop),
        counting(std::bind_front(&NodeCounter::Run, &counter), stop) {}

  bus::Publisher publisher;
  NodeCounter counter{publisher};
  std::jthread publishing;
  std::jthread counting;
};

}  // namespace

// One kind on its way from the API server to the bus, for as long as this object lives. The two
// halves have a thread each, so a slow bus never holds up the watch.
class Watcher::Feed {
 public:
  Feed(runtime::Service& service, const Projection& projection, OwnedObjects& owned,
       const bus::Publisher::EpochSource& next_epoch)
      : owned_(owned),
        publisher_(service.bus(), service.registry(),
                   {.instance = service.options().instance, .kind = projection.source.kind.Id()},
                   next_epoch),
        publishing_(std::bind_front(&bus::Publisher::Run, &publisher_), stop_.get_token()) {
    if (projection.source.kind.name == apis::kPod.name)
      nodes_ = std::make_unique<NodeFeed>(service, next_epoch, stop_.get_token());
    const std::set<std::string> ignored = service.options().IgnoredKinds();
    // An ignored kind is still announced, as empty, for readers that were told otherwise.
    if (ignored.contains(projection.source.kind.Id())) {
      publisher_.Replace({});
    } else if (projection.project) {
      watching_ = std::jthread([this, &service, &projection] { Watch(service, projection); });
    } else {
      watching_ = std::jthread(
          [this, &service] { ScalePoller(service, publisher_, owned_).Run(stop_.get_token()); });
    }
  }
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { RequestStop(); }

  void RequestStop() { stop_.request_stop(); }
  std::optional<std::string> Find(const ObjectKey& key) const { return publisher_.Find(key); }
  bool IsAnnounced() const {
    return publisher_.IsAnnounced() && (!nodes_ || nodes_->publisher.IsAnnounced());
  }

 private:
  void Watch(runtime::Service& service, const Projection& projection) {
    const auto hidden = [&service, kind = projection.source.kind.Id()](const ObjectKey& key) {
      return !service.options().IsVisible(kind, key.ns);
    };
    const bool has_owners = OwnedObjects::Follows(projection.source.kind);
    const auto replace = [&](kube::Reflector::Objects objects) {
      std::erase_if(objects, [&](const auto& entry) { return hidden(entry.first); });
      if (nodes_) nodes_->counter.Replace(objects);
      if (has_owners) owned_.Replace(projection.source.kind, objects);
      publisher_.Replace(std::move(objects));
    };
    const auto update = [&](const ObjectKey& key, const std::optional<std::string>& object) {
      if (hidden(key)) return;
      publisher_.Update(key, object);
      if (nodes_) nodes_->counter.Update(key, object);
      if (has_owners) owned_.Update(projection.source.kind, key, object);
    };
    const auto out_of_touch_since = [&](std::optional<Instant> since) {
      publisher_.SetOutOfTouchSince(since);
      if (nodes_) nodes_->publisher.SetOutOfTouchSince(since);
    };
    kube::Reflector::Source source = projection.source;
    source.measure_lag = true;
    kube::Reflector(service.client(), service.registry(), source,
                    {.project = projection.project,
                     .replace = replace,
                     .update = update,
                     .out_of_touch_since = out_of_touch_since})
        .Run(stop_.get_token());
  }

  OwnedObjects& owned_;
  bus::Publisher publisher_;
  std::stop_source stop_;
  std::jthread publishing_;
  // Only the pods have it.
  std::unique_ptr<NodeFeed> nodes_;
  std::jthread watching_;
};

Watcher::Watcher(runtime::Service& service, UsagePoller::Source usage)
    : service_(service),
      oom_reporter_(service),
      clock_(kSystemClock, service.client(),
             {service.options().ns, runtime::Leases(service).own_name()}),
      usage_poller_(service, clock_, usage),
      projections_(Projections(service.registry(), std::bind_front(&Watcher::ReportKills, this))),
      membership_(service, AllUnits(), std::bind_front(&Watcher::Hold, this)) {}

Watcher::~Watcher() { Hold({}); }

absl::Status Watcher::Serve() {
  return service_.Serve({std::bind_front(&runtime::Membership::Run, &membership_),
                         std::bind_front(&OomReporter::Run, &oom_reporter_)},
                        std::bind_front(&Watcher::Readiness, this));
}

void Watcher::ReportKills(const v1::Pod& pod) {
  oom_reporter_.Observe(pod, [&]() -> std::optional<v1::Pod> {
    const MutexLock lock(mutex_);
    const auto feed = feeds_.find(apis::kPod.Id());
    if (feed == feeds_.end()) return std::nullopt;
    const std::optional<std::string> bytes = feed->second->Find(KeyOf(pod.meta()));
    if (v1::Pod published; bytes && bus::Decode(*bytes, published)) return published;
    return std::nullopt;
  });
}

void Watcher::PollUsage(const std::stop_token& stop) {
  if (!clock_.AwaitFirstCheck(stop)) return;
  const std::jthread checking_clock(std::bind_front(&runtime::ClusterClock::Run, &clock_));
  usage_poller_.Run(stop);
}

runtime::Units Watcher::AllUnits() const {
  runtime::Units units = {kUsageUnit};
  for (const Projection& projection : projections_) units.insert(projection.source.kind.Id());
  return units;
}

void Watcher::Hold(const runtime::Units& units) {
  if (units.contains(kUsageUnit) != polling_.joinable()) {
    polling_ = polling_.joinable() ? std::jthread()
                                   : std::jthread(std::bind_front(&Watcher::PollUsage, this));
  }
  // Joined together, once the lock is released.
  std::vector<std::unique_ptr<Feed>> stopping;
  std::vector<std::jthread> stopping_mirrors;
  const MutexLock lock(mutex_);
  for (const Projection& projection : projections_) {
    const std::string kind = projection.source.kind.Id();
    const bool wanted = units.contains(apis::kScale.Id()) && !units.contains(kind) &&
                        OwnedObjects::Follows(projection.source.kind);
    if (wanted == owner_mirrors_.contains(kind)) continue;
    if (wanted) {
      owner_mirrors_[kind] = std::jthread(std::bind_front(
          MirrorOwners, std::ref(service_), projection.source.kind, std::ref(owned_)));
    } else {
      stopping_mirrors.emplace_back(std::move(owner_mirrors_.extract(kind).mapped()))
          .request_stop();
    }
  }
  for (const Projection& projection : projections_) {
    const std::string kind = projection.source.kind.Id();
    if (units.contains(kind) == feeds_.contains(kind)) continue;
    if (units.contains(kind)) {
      feeds_[kind] = std::make_unique<Feed>(
          service_, projection, owned_,
          OneAtATime(std::bind_front(&runtime::Membership::NextEpoch, &membership_, kind)));
    } else {
      stopping.emplace_back(std::move(feeds_.extract(kind).mapped()))->RequestStop();
    }
  }
}

absl::Status Watcher::Readiness() const {
  SNUG_RETURN_IF_ERROR(service_.bus().Health());
  SNUG_RETURN_IF_ERROR(membership_.Health());
  const MutexLock lock(mutex_);
  for (const auto& [kind, feed] : feeds_) {
    if (!feed->IsAnnounced()) return absl::UnavailableError("has yet to publish " + kind);
  }
  return absl::OkStatus();
}

}  // namespace snug::watcher
