#include "cli/cluster/past_usage.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include "cli/cluster/advice.h"
#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/cluster_state/pod_namers.h"
#include "libs/forecast/evidence.h"
#include "libs/forecast/summary.h"
#include "libs/planner/targets/advice.h"
#include "libs/promql/past_usage.h"
#include "libs/promql/present_usage.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/update_mode.h"

namespace snug::cli {
namespace {

struct Advised {
  bool restarts_on_resize = false;
  bool keeps_ratio = false;
  bool inflated = false;
  v1::Requirements in_template;
};

// By name.
std::map<std::string, Advised> ContainersOf(const Workload& workload,
                                            const forecast::MemoryEvidence& evidence) {
  PodList pods = workload.pods.empty() ? PodList{workload.pod_template} : workload.pods;
  // The newest pod has the last word.
  std::ranges::sort(pods, {}, [](const auto& pod) {
    return std::pair(pod->meta().created_unix_seconds(), pod->meta().name());
  });
  std::map<std::string, Advised> containers;
  for (const auto& pod : pods) {
    for (const v1::Container& container : pod->containers()) {
      if (!IsLongLived(container) || PolicyFor(evidence.policy, container.name()).off()) continue;
      Advised& advised = containers[container.name()];
      advised.restarts_on_resize |= !container.restarts_on_resize().empty();
      advised.inflated |= evidence.IsInflated(container);
      advised.keeps_ratio = evidence.KeepsRatio(container);
      advised.in_template = forecast::TemplateOf(container);
    }
  }
  return containers;
}

v1::UsageSummary Summarize(const forecast::Recording& past, const Workload& workload,
                           ClusterSnapshot& snapshot, absl::Time now) {
  const planner::PlanInputs inputs =
      snapshot.view().InputsForWorkload(AdviceOn(workload, snapshot).if_on);
  const v1::SizingPolicy& policy = *inputs.policy;
  const forecast::MemoryEvidence evidence{.model = forecast::Model::kSnug,
                                          .policy = policy,
                                          .limit_settings = inputs.limit_settings,
                                          .record = inputs.Record()};
  const bool job = IsOrIsNamedAfter(workload.ref, workloads::kJob) ||
                   IsOrIsNamedAfter(workload.ref, workloads::kCronJob);
  const std::map<std::string, Advised> containers = ContainersOf(workload, evidence);
  forecast::WorkloadHistory history;
  for (const auto& [name, advised] : containers) {
    if (!past.contains(name)) continue;
    forecast::Settings settings = forecast::SettingsFor({}, policy, name, std::ssize(containers));
    settings.steady = job || advised.restarts_on_resize || !ResizesInPlace(policy);
    settings.SetTemplate(advised.in_template);
    settings.limit_stays = !advised.keeps_ratio || !advised.in_template.limits().contains("memory");
    const forecast::MemoryEvidence::Past facts{
        .container = name,
        .template_limit =
            FindPositive(advised.in_template.limits(), "memory").value_or(Quantity()).Units(),
        .keeps_ratio = advised.keeps_ratio,
        .inflated = advised.inflated,
        .of_job = job};
    forecast::ContainerHistory& container = history.try_emplace(name, settings).first->second;
    for (const forecast::Sample& sample : past.at(name))
      container.AddRecorded(evidence.Need(facts, sample), promql::PastUsage::kStep);
    if (job) container.CountRecordedRuns();
    container.Refresh(now);
  }
  v1::UsageSummary summary = forecast::Summarize(history, now);
  for (v1::ContainerSummary& each : *summary.mutable_containers()) {
    if (!job && history.at(each.name()).LacksAWorkingDay()) each.set_thin(true);
  }
  v1::SavedHistory saved;
  for (const auto& [name, container] : history) {
    v1::SavedContainer& each = *saved.add_containers();
    each.set_name(name);
    container.Save(each);
  }
  snapshot.SetPast(workload.ns, workload.ref, std::move(saved));
  summary.mutable_meta()->set_namespace_(workload.ns);
  *summary.mutable_target() = workload.ref;
  return summary;
}

absl::Status WithNextStep(const absl::Status& status, const std::string& url) {
  if (status.ok()) return status;
  return {
      status.code(),
      absl::StrCat(status.message(), "; check that ", url,
                   " is Prometheus and can be reached from here, with `kubectl port-forward` say")};
}

absl::StatusOr<promql::KnownCluster> ClusterOf(Session& session, const ClusterSnapshot& snapshot) {
  auto nodes = std::make_shared<promql::NodeNames>();
  const absl::Status listed = session.List(apis::kNode, "", [&](Json object) {
    v1::ObjectMeta node = apis::ReadMeta(object);
    apis::ReadLabels(object, node);
    nodes->Add(node);
  });
  // The pods' UIDs and nodes still tell most.
  if (!listed.ok() && !absl::IsPermissionDenied(listed)) return listed;
  promql::KnownCluster cluster{
      .nodes = std::move(nodes),
      .find_pod = [&snapshot](const ObjectKey& key) { return snapshot.FindPod(key); }};
  for (const auto& pod : snapshot.Pods()) {
    if (pod->phase() == v1::POD_PHASE_RUNNING && cluster.pods.size() < promql::kWitnessPods)
      cluster.pods.push_back(pod);
  }
  return cluster;
}

absl::Status ReadPresent(promql::Client& client, const promql::KnownCluster& cluster,
                         absl::Time now, Session& session, ClusterSnapshot& snapshot) {
  const auto present =
      promql::PresentUsage(client, [&](const auto& /*nodes*/) { return cluster; }, now, {});
  // A server with a tight limit may still give the past, which comes in small pieces.
  if (absl::IsResourceExhausted(present.status())) return absl::OkStatus();
  if (absl::IsFailedPrecondition(present.status())) {
    session.Note(absl::StrCat("no present use: ", present.status().message()));
    return absl::OkStatus();
  }
  SNUG_RETURN_IF_ERROR(present.status());
  if (!present->left_out.empty())
    session.Note("Prometheus gives no present use of some pods, as " + present->left_out);
  for (const auto& [pod, usage] : present->values) snapshot.SetUsage(pod, usage);
  return absl::OkStatus();
}

// Reads one workload after another. One whose series cannot be told from another's has no past,
// and leaves a note.
struct PastReader {
  absl::StatusOr<forecast::Recording> Read(const Workload& workload, absl::Time since,
                                           absl::Time now) {
    session.terminal().Progress(
        absl::StrCat("Reading Prometheus: workload ", ++read, " of ", choice.workloads.size()));
    const v1::ObjectRef& ref = workload.ref;
    cluster.pods = workload.pods;
    cluster.workloads =
        cluster_state::PodNamersFor(choice.snapshot->view().policies(), workload.ns, ref);
    absl::StatusOr<forecast::Recording> past =
        usage.ReadAll({workload.ns, ref.kind(), ref.name(), ref.group()}, cluster, since, now);
    if (past.ok()) return past;
    if (!absl::IsFailedPrecondition(past.status())) return WithNextStep(past.status(), server);
    refusal = absl::StrCat("no past for ", workload.name().ToString(), " in ", workload.ns, ": ",
                           past.status().message());
    session.Note(refusal);
    return forecast::Recording();
  }

  Session& session;
  const Choice& choice;
  std::string server;
  promql::KnownCluster cluster;
  promql::PastUsage usage;
  size_t read = 0;
  // The latest.
  std::string refusal;
};

constexpr const char* kNoMetrics =
    "Prometheus has no cAdvisor metrics of these pods; see that it scrapes the kubelets";

}  // namespace

void PastUsage::AddTo(runtime::Flags& flags, const std::string& help) {
  prometheus_.AddTo(flags, help);
  flags.Add("--history-queries-per-second", queries_per_second_, 0.01, 1000,
            "Most queries to Prometheus; a workload takes 19");
}

absl::Status PastUsage::Learn(Session& session, Choice& choice) const {
  if (!IsGiven()) return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(const auto client, promql::Client::Create(prometheus_));
  ClusterSnapshot& snapshot = *choice.snapshot;
  const absl::Time now = absl::Now();
  SNUG_ASSIGN_OR_RETURN(const promql::KnownCluster cluster, ClusterOf(session, snapshot));
  SNUG_RETURN_IF_ERROR(
      WithNextStep(ReadPresent(*client, cluster, now, session, snapshot), client->server()));

  PastReader reader{
      session, choice, client->server(), cluster, {*client, promql::PastUsage::kStep, Pause()}};
  std::vector<v1::UsageSummary> histories;
  for (const Workload& workload : choice.workloads) {
    SNUG_ASSIGN_OR_RETURN(const forecast::Recording past,
                          reader.Read(workload, now - absl::Hours(forecast::kHoursKept), now));
    histories.push_back(Summarize(past, workload, snapshot, now));
  }
  if (reader.refusal.empty() && !histories.empty() &&
      absl::c_all_of(histories, [](const auto& each) { return each.containers().empty(); }))
    session.Note(kNoMetrics);
  snapshot.ReplaceHistories(std::move(histories));
  return absl::OkStatus();
}

absl::StatusOr<forecast::Recording> PastUsage::ReadDemand(Session& session, const Choice& choice,
                                                          absl::Duration span) const {
  SNUG_ASSIGN_OR_RETURN(const auto client, promql::Client::Create(prometheus_));
  SNUG_ASSIGN_OR_RETURN(const promql::KnownCluster cluster, ClusterOf(session, *choice.snapshot));
  PastReader reader{
      session,
      choice,
      client->server(),
      cluster,
      {*client, promql::PastUsage::kStep, Pause(), promql::PastUsage::Cpu::kOfAllPods}};
  const absl::Time now = absl::Now();
  forecast::Recording demand;
  for (const Workload& workload : choice.workloads) {
    SNUG_ASSIGN_OR_RETURN(forecast::Recording past, reader.Read(workload, now - span, now));
    for (auto& [container, samples] : past) {
      samples.shrink_to_fit();
      demand.try_emplace(absl::StrCat(workload.ns, "/", workload.ref.kind(), "/",
                                      workload.ref.name(), "/", container),
                         std::move(samples));
    }
  }
  if (!demand.empty()) return demand;
  return absl::NotFoundError(reader.refusal.empty() ? kNoMetrics : reader.refusal);
}

}  // namespace snug::cli
