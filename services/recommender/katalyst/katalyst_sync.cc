#include "services/recommender/katalyst/katalyst_sync.h"

#include <map>
#include <set>

#include <absl/algorithm/container.h>

#include "libs/base/status.h"
#include "libs/resources/selector.h"

namespace snug::recommender {
namespace {

constexpr absl::Duration kGatherChanges = absl::Milliseconds(20);
constexpr absl::Duration kGatherPods = absl::Milliseconds(500);
constexpr absl::Duration kCrdRecheck = absl::Seconds(30);
constexpr auto kAnyChange = Conditions::Transition::kAnyChange;

constexpr const char* kLossyCrd =
    "The installed CRD stores v1alpha2 without conversion, so the API server drops the policies "
    "and sizes of "
    "v1alpha1. Replace it with the one that ships with Snug";

}  // namespace

KatalystSync::KatalystSync(const runtime::Environment& environment,
                           const cluster_state::PolicyView& view,
                           cluster_state::Objects<v1::Pod> pods, Advise advise)
    : environment_(environment),
      view_(view),
      pods_(std::move(pods)),
      advise_(std::move(advise)),
      queue_(environment.queues.Add("katalyst", std::bind_front(&KatalystSync::Reconcile, this))),
      recommendations_(environment.source.Add<v1::Recommendation>(
          apis::kKatalystRecommendation.Id(), [this](const ObjectKey& key) { OnChange(key.ns); })),
      sync_time_(environment.registry.Timer(
          "snug_katalyst_sync_seconds", "Time to sync one Katalyst VPA with its recommendation.")) {
}

void KatalystSync::OnChange(const std::string& ns) {
  if (environment_.options.apis.contains("katalyst")) queue_.Add({.ns = ns}, kGatherChanges);
}

void KatalystSync::OnPodChange(const std::string& ns) {
  if (!view_.katalyst_vpas().Keys(ns).empty()) queue_.Add({.ns = ns}, kGatherPods);
}

absl::StatusOr<runtime::Requeue> KatalystSync::Reconcile(const ObjectKey& key,
                                                         const std::stop_token& stop) {
  if (!environment_.source.InSync()) return runtime::kSoon;
  kube::Writer& writer = environment_.writer;
  const PolicyList vpas = view_.katalyst_vpas().List(key.ns);
  const Recommendations recommendations = recommendations_.List(key.ns);
  SNUG_ASSIGN_OR_RETURN(const bool lossy, vpas.empty() ? false : CrdLosesFields(stop));

  absl::Status status = LinkWorkloads(key.ns, vpas, stop);
  std::set<const v1::Recommendation*> in_use;
  for (const auto& vpa : vpas) {
    const v1::Recommendation* recommendation = RecommendationOf(*vpa, recommendations);
    in_use.insert(recommendation);
    if (writer.RecordIfMalformed(apis::kKatalystVpa, vpa->meta(), stop) || vpa->meta().deleting())
      continue;
    const Instant started = environment_.clock.Monotonic();
    const std::string refusal = lossy ? kLossyCrd : vpa->katalyst().problem();
    status.Update(refusal.empty() ? SyncVpa(*vpa, recommendation, stop)
                                  : Refuse(*vpa, refusal, stop));
    sync_time_.Observe(absl::ToDoubleSeconds(environment_.clock.Monotonic() - started));
  }
  for (const auto& recommendation : recommendations) {
    if (writer.RecordIfMalformed(apis::kKatalystRecommendation, recommendation->meta(), stop))
      continue;
    if (!in_use.contains(recommendation.get()))
      status.Update(MarkUnused(*recommendation, vpas, stop));
  }
  SNUG_RETURN_IF_ERROR(status);
  return lossy ? kCrdRecheck : runtime::kNever;
}

absl::Status KatalystSync::SyncVpa(const v1::SizingPolicy& vpa,
                                   const v1::Recommendation* recommendation,
                                   const std::stop_token& stop) {
  kube::Writer& writer = environment_.writer;
  const absl::Time now = environment_.clock.Now();
  const auto workload = view_.WorkloadsIn(vpa.meta().namespace_())(vpa.target());
  const PodList pods = PodsOf(vpa, workload.get());
  const bool readable = recommendation != nullptr && recommendation->meta().problem().empty();
  const bool deleted = recommendation == nullptr && !vpa.katalyst().recommendation_name().empty();

  apis::SizingList sizes =
      readable ? Clamp(recommendation->proposed(), vpa) : vpa.katalyst().sizes();
  if (deleted) sizes.Clear();
  FillCurrent(vpa, pods, sizes);
  const auto status =
      apis::KatalystStatusPatch(vpa, sizes, VpaConditions(vpa, workload.get(), pods, now));
  const auto links =
      apis::KatalystLinksPatch(vpa, recommendation == nullptr ? "" : recommendation->meta().name(),
                               workload.get(), workloads::FindKind(vpa.target()));
  // The name comes before the sizes and goes after them, so sizes never outlive their
  // recommendation.
  if (links && !(deleted && status))
    return writer.Apply(apis::kKatalystVpa, vpa.meta(), {.body = *links, .why = "links"}, stop);
  const absl::Status written = WriteStatus(apis::kKatalystVpa, vpa.meta(), status, stop);
  if (absl::IsAborted(written) || (recommendation != nullptr && !readable)) return written;

  SNUG_ASSIGN_OR_RETURN(const bool proposed, Recommend(vpa, recommendation, stop));
  if (proposed || !readable) return written;
  Conditions conditions(recommendation->conditions(), now, kAnyChange);
  conditions.Remove("NoVPAMatched");
  conditions.Set("RecommendationUpdatedToVPA", written.ok() ? "True" : "False", "Updated",
                 std::string(written.message()));
  const auto echo = apis::RecommendationStatusPatch(
      *recommendation, written.ok() ? sizes : recommendation->accepted(), conditions.List());
  SNUG_RETURN_IF_ERROR(
      WriteStatus(apis::kKatalystRecommendation, recommendation->meta(), echo, stop));
  return written;
}

absl::Status KatalystSync::Refuse(const v1::SizingPolicy& vpa, const std::string& why,
                                  const std::stop_token& stop) {
  Conditions conditions(vpa.status().conditions(), environment_.clock.Now(), kAnyChange);
  conditions.RaiseOrRemove("ConfigUnsupported", "Illegal", why);
  return WriteStatus(apis::kKatalystVpa, vpa.meta(),
                     apis::KatalystStatusPatch(vpa, vpa.katalyst().sizes(), conditions.List()),
                     stop);
}

absl::StatusOr<bool> KatalystSync::Recommend(const v1::SizingPolicy& vpa,
                                             const v1::Recommendation* recommendation,
                                             const std::stop_token& stop) {
  if (!AsksForSnugsModel(vpa)) return false;
  // Without the container policies, which Clamp applies.
  v1::SizingPolicy unbounded = vpa;
  unbounded.clear_containers();
  const auto sizes =
      Propose(advise_(unbounded),
              recommendation == nullptr ? apis::SizingList() : recommendation->proposed());
  if (!sizes) return false;

  kube::Writer& writer = environment_.writer;
  const apis::Kind& kind = apis::kKatalystRecommendation;
  const std::string& ns = vpa.meta().namespace_();
  if (recommendation != nullptr) {
    SNUG_RETURN_IF_ERROR(writer.Apply(
        kind, recommendation->meta(),
        {.body = apis::RecommendationSpecPatch(*recommendation, *sizes), .why = "new advice"},
        stop));
  } else if (recommendations_.Find({.ns = ns, .name = vpa.meta().name()})) {
    writer.Record(apis::kKatalystVpa, vpa.meta(),
                  {.warning = true,
                   .reason = "NameTaken",
                   .message = "A recommendation of this name belongs to something else",
                   .quiet_for = kube::kEventLifetime},
                  stop);
  } else {
    SNUG_RETURN_IF_ERROR(
        writer.Create(kind, {.ns = ns},
                      {.body = apis::NewRecommendation(vpa, *sizes), .why = "first advice"}, stop));
  }
  return true;
}

absl::Status KatalystSync::MarkUnused(const v1::Recommendation& recommendation,
                                      const PolicyList& vpas, const std::stop_token& stop) {
  const bool has_owner = absl::c_any_of(
      vpas, [&](const auto& vpa) { return vpa->meta().uid() == recommendation.owner_uid(); });
  const char* why =
      has_owner
          ? "Its VPA uses another recommendation"
          : "metadata.ownerReferences must be exactly one VPA of this namespace, with its uid";
  Conditions conditions(recommendation.conditions(), environment_.clock.Now(), kAnyChange);
  conditions.RaiseOrRemove("NoVPAMatched", "Illegal", has_owner ? "" : why);
  conditions.Set("RecommendationUpdatedToVPA", "False", "Illegal", why);
  return WriteStatus(apis::kKatalystRecommendation, recommendation.meta(),
                     apis::RecommendationStatusPatch(recommendation, {}, conditions.List()), stop);
}

absl::Status KatalystSync::LinkWorkloads(const std::string& ns, const PolicyList& vpas,
                                         const std::stop_token& stop) {
  std::map<std::pair<std::string, std::string>, const v1::SizingPolicy*> oldest;
  for (const auto& vpa : vpas) {
    const v1::SizingPolicy*& best =
        oldest[{workloads::QualifiedKind(vpa->target()), vpa->target().name()}];
    if (best == nullptr || vpa->meta().created_unix_seconds() < best->meta().created_unix_seconds())
      best = vpa.get();
  }
  absl::Status status;
  for (const auto& workload : view_.AllWorkloadsIn(ns)) {
    const v1::ObjectRef ref = workloads::RefOf(*workload);
    const apis::Kind* kind = workloads::FindKind(ref);
    // A Deployment copies its annotations to its ReplicaSet, and would put this one back.
    if (kind == nullptr || workloads::IsBuiltIn(workload->meta().controller())) continue;
    const v1::SizingPolicy* vpa = oldest[{workloads::QualifiedKind(ref), ref.name()}];
    if (const auto patch =
            apis::WorkloadLinkPatch(*workload, vpa == nullptr ? "" : vpa->meta().name())) {
      status.Update(environment_.writer.Apply(
          *kind, workload->meta(), {.body = *patch, .why = "the name of its VPA"}, stop));
    }
  }
  return status;
}

absl::Status KatalystSync::WriteStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                                       const std::optional<std::string>& patch,
                                       const std::stop_token& stop) {
  if (!patch) return absl::OkStatus();
  return environment_.writer.ApplyToStatus(
      kind, object, {.body = *patch, .why = "sizes or conditions changed"}, stop);
}

PodList KatalystSync::PodsOf(const v1::SizingPolicy& vpa, const v1::Workload* workload) const {
  if (workload == nullptr) return {};
  PodList pods = view_.PodsOf(vpa.meta().namespace_(), vpa.target(), pods_);
  std::erase_if(pods, [&](const auto& pod) {
    return pod->meta().deleting() || !MeetsAll(pod->meta(), workload->policy_selector());
  });
  return pods;
}

absl::StatusOr<bool> KatalystSync::CrdLosesFields(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  if (environment_.clock.Monotonic() < crd_known_until_) return crd_loses_fields_;
  const absl::string_view group =
      apis::kKatalystVpa.api_version.substr(0, apis::kKatalystVpa.api_version.find('/'));
  const std::string name = absl::StrCat(apis::kKatalystVpa.plural, ".", group);
  SNUG_ASSIGN_OR_RETURN(const JsonDocument crd,
                        environment_.reader.FetchIfExists(apis::kCrd.Path({.name = name}), stop));
  if (!crd.root()) return absl::NotFoundError("the cluster has no CRD " + name);
  crd_known_until_ = environment_.clock.Monotonic() + kCrdRecheck;
  return crd_loses_fields_ = apis::LosesFields(crd.root());
}

}  // namespace snug::recommender
