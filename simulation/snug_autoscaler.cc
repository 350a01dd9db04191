#include "simulation/snug_autoscaler.h"

#include <absl/algorithm/container.h>

#include "libs/apis/pod_annotations.h"
#include "libs/base/backoff.h"
#include "libs/planner/plan_pod.h"
#include "services/recommender/vpa/vpa_reconciler.h"
#include "services/scaler/pods/pod_reconciler.h"
#include "simulation/api_server.h"
#include "simulation/pacing.h"
#include "simulation/usage_poll.h"
#include "simulation/watcher.h"

namespace snug::simulation {
namespace {

// The hourly save of a history matters only after a crash.
recommender::VpaReconciler::Options RecommenderOptions(const Scenario& scenario) {
  recommender::VpaReconciler::Options options;
  if (scenario.outages.empty()) options.settings.hours_between_saves = 24;
  // The model gets only one sample for each step.
  options.settings.longest_gap += scenario.step;
  return options;
}

// All that is lost when Snug's processes are killed.
class Services {
 public:
  Services(World& world, ApiServer& api, const Clock& clock)
      : world_(world),
        api_(api),
        clock_(clock),
        watcher_(world, api.store(), listing_),
        usage_(absl::Seconds(kLongestSilence) + world.scenario().step) {
    scaler_queues_.Wrap(std::bind_front(Paced, std::ref(world), std::cref(api)));
    for (const Controller& workload : world.workloads())
      by_namespace_[workload.pod_template().meta().namespace_()].push_back(&workload);
    Learn(watcher_.ShowAll());
    ForgetWhatWasTold(world);
  }

  void set_watcher_down(bool down) {
    if (down == listing_.stale()) return;
    listing_.set_stale(down);
    // Without a watcher, the samples soon are too old.
    for (const Controller& workload : world_.workloads()) {
      for (const auto& pod : workload.pods()) usage_.Forget(KeyOf(pod->object.meta()));
    }
    ForgetWhatWasTold(world_);
  }

  void Admit(Pod& pod) {
    Watch();
    const v1::Pod asked = pod.Published();
    const std::optional<v1::Pod> planned =
        PlanPod(asked, mutator_view_.InputsForNewPod(asked), clock_.Now()).pod;
    if (!planned) return;
    for (int i = 0; i < asked.containers_size(); ++i)
      *pod.object.mutable_containers(i)->mutable_resources() = planned->containers(i).resources();
    if (asked.has_pod_resources()) *pod.object.mutable_pod_resources() = planned->pod_resources();
    for (auto& [key, value] : apis::NoteChanges(asked, *planned)) {
      if (value) pod.annotations[key] = *std::move(value);
    }
  }

  // A namespace at a time, so that its objects stay in the processor's cache from sample to resize.
  void Poll() {
    if (listing_.stale() || !world_.IsTimeToPoll()) return;
    for (const auto& [ns, workloads] : by_namespace_) {
      scaler_.OnUsage(PollForScaler(world_, ns, workloads));
      recommender_.OnUsage(PollForRecommender(world_, ns, workloads));
      if (world_.IsFirstPollOfStep()) recommender_.SyncSampled(ns);
      Scale();
    }
  }

  void React() {
    Watch();
    WakeForWindows();
    recommender_.SyncKilled();
    Scale();
  }

 private:
  // A pod's next pass may have been put off for longer than its window lasts.
  void WakeForWindows() {
    const absl::Time now = clock_.Now();
    if (now < next_window_) return;
    if (next_window_ != absl::InfinitePast()) scaler_.OnClusterChange();
    next_window_ = absl::InfiniteFuture();
    for (const v1::SizingPolicy& vpa : world_.scenario().vpas) {
      const apis::LimitSettings settings =
          scaler_view_.InputsForWorkload(std::make_shared<v1::SizingPolicy>(vpa)).limit_settings;
      for (const TimeWindows* windows : {&settings.shrink_window, &settings.restart_window}) {
        const TimeWindows::Span span = windows->At(now);
        next_window_ = std::min(next_window_, span.opens > now ? span.opens : span.closes);
      }
    }
  }

  void Scale() {
    Watch();
    while (scaler_queues_.NextDue() <= clock_.Monotonic() && scaler_queues_.RunNext()) {
      world_.ReplaceEvicted();
      Watch();
    }
  }

  void Watch() {
    if (!listing_.stale()) Learn(watcher_.ShowChanges());
    const rollout::ClusterBudgetState& budget = api_.budget();
    if (state_.shrinking_stopped_until == budget.shrinking_stopped_until &&
        state_.shrinking_stopped_in == budget.shrinking_stopped_in)
      return;
    state_.shrinking_stopped_until = budget.shrinking_stopped_until;
    state_.shrinking_stopped_in = budget.shrinking_stopped_in;
    scaler_.OnClusterChange();
  }

  void Learn(const std::vector<v1::OomKill>& kills) {
    for (const v1::OomKill& kill : kills) {
      scaler_.OnKill(kill);
      recommender_.OnKill(kill);
    }
  }

  runtime::Environment EnvironmentOf(runtime::Queues& queues) {
    return {clock_, options_, registry_, source_, queues, api_, api_};
  }

  cluster_state::ClusterView NewView() {
    return {source_, clock_, [this] { return state_; }, world_.scenario().settings};
  }

  World& world_;
  ApiServer& api_;
  const Clock& clock_;
  std::map<std::string, std::vector<const Controller*>> by_namespace_;
  const runtime::Options options_;
  Registry registry_;
  cluster_state::Listing listing_;
  runtime::Source source_{listing_};
  Watcher watcher_;
  apis::ClusterState state_;
  absl::Time next_window_ = absl::InfinitePast();

  const cluster_state::ClusterView mutator_view_ = NewView();

  runtime::Queues scaler_queues_{registry_, clock_};
  cluster_state::ClusterView scaler_view_ = NewView();
  scaler::RecentUsage usage_;
  const scaler::Context context_{
      EnvironmentOf(scaler_queues_),
      api_,
      scaler_view_,
      usage_,
      scaler_view_.settings(),
      [](absl::string_view, const v1::ObjectMeta&, absl::string_view, const std::string&) {}};
  scaler::PodReconciler scaler_{context_};

  // Nothing runs these: each of their passes would go over a whole namespace.
  runtime::Queues recommender_queues_{registry_, clock_};
  const runtime::Environment recommender_environment_ = EnvironmentOf(recommender_queues_);
  recommender::VpaReconciler recommender_{recommender_environment_,
                                          RecommenderOptions(world_.scenario())};
};

class Snug final : public Autoscaler {
 public:
  explicit Snug(World& world) : world_(world), clock_(world.scenario().start), api_(world, clock_) {
    SeedJitter(1);
    StoreVpas(world.scenario(), api_.store());
  }

  void Admit(Pod& pod) override {
    if (services_ && !IsDown(Outage::Of::kWebhook)) services_->Admit(pod);
  }

  void Poll() override {
    clock_.Advance(absl::FromUnixSeconds(world_.now()) - clock_.Now());
    if (IsDown(Outage::Of::kAll)) {
      api_.store().StopWatching();
      services_.reset();
      return;
    }
    if (!services_) services_ = std::make_unique<Services>(world_, api_, clock_);
    services_->set_watcher_down(IsDown(Outage::Of::kWatcher));
    services_->Poll();
  }

  void React() override {
    if (services_) services_->React();
  }

 private:
  bool IsDown(Outage::Of part) const {
    return absl::c_any_of(world_.scenario().outages, [&](const Outage& outage) {
      return outage.of == part && outage.from <= clock_.Now() && clock_.Now() < outage.until;
    });
  }

  World& world_;
  FakeClock clock_;
  ApiServer api_;
  std::unique_ptr<Services> services_;
};

}  // namespace

std::unique_ptr<Autoscaler> MakeSnug(World& world) { return std::make_unique<Snug>(world); }

}  // namespace snug::simulation
