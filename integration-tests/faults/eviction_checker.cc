#include "integration-tests/faults/eviction_checker.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "integration-tests/faults/evicted_workload.h"
#include "libs/kube/reflector.h"
#include "tools/sandbox/cluster.h"

namespace snug::test {
namespace {

// It fails closed, so that no eviction goes unjudged.
constexpr const char* kWebhook = R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: eviction-checker}
webhooks:
  - name: evictions.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    clientConfig: {url: "https://127.0.0.1:$0", caBundle: $1}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE]}]
)";

std::string UidOf(Json object) { return object["metadata"]["uid"].String(); }

std::set<std::string> PermitsIn(const JsonDocument& record) {
  std::set<std::string> uids;
  for (const Json permit : record["spec"]["restarts"]["turns"].Items())
    uids.insert(permit["podUID"].String());
  return uids;
}

std::string Describe(const std::vector<Json>& pods) {
  std::string text;
  for (const Json pod : pods) {
    absl::StrAppend(
        &text, " ", pod["metadata"]["name"].Text(), HasAdvisedSize(pod) ? " (advised" : " (old",
        pod["spec"]["schedulingGates"] ? ", gated" : "",
        pod["spec"]["nodeName"] ? "" : ", unscheduled", IsReady(pod) ? ")" : ", unready)");
  }
  return text;
}

}  // namespace

EvictionChecker::EvictionChecker(TestCluster& cluster, std::function<void(std::string)> report)
    : api_(cluster.client()),
      report_(std::move(report)),
      watching_(std::bind_front(&EvictionChecker::WatchRecords, this, std::ref(cluster.client()))),
      webhook_(Must(http::Server::Start({.address = {.host = "127.0.0.1"}, .tls = true},
                                        std::bind_front(&EvictionChecker::Review, this)))) {
  const http::TlsOptions tls = Must(sandbox::ReadTls(cluster.dir()));
  Must(webhook_->UseCertificate(tls.client));
  cluster.Kubectl({"create", "-f", "-"}, absl::Substitute(kWebhook, webhook_->port(),
                                                          absl::Base64Escape(tls.authorities)));
}

std::vector<std::string> EvictionChecker::Due(const ObjectKey& workload) const {
  const JsonDocument pods = api_.Get(apis::kPod, {.ns = workload.ns});
  const int64_t back = CountBack(workload, pods);
  MutexLock lock(mutex_);
  const size_t evictions = evicted_.contains(workload) ? evicted_.at(workload).size() : 0;
  lock.Unlock();
  if (back == EvictedWorkload::kReplicas && evictions >= EvictedWorkload::kReplicas) return {};
  return {absl::StrCat(
      workload.ToString(), " has had ", evictions, " evictions, and ", back, " of ",
      EvictedWorkload::kReplicas,
      " pods are ready at the advised size; pods:", Describe(LivePodsOf(workload, pods)),
      "; record: ", api_.GetIfExists(apis::kSizingRecord, RecordOf(workload))["spec"].Dump())};
}

size_t EvictionChecker::Evictions() const {
  const MutexLock lock(mutex_);
  size_t count = 0;
  for (const auto& [workload, uids] : evicted_) count += uids.size();
  return count;
}

// If the API server does not answer the checker, this throws, and the eviction fails.
http::Reply EvictionChecker::Review(const http::Incoming& incoming) {
  const JsonDocument review = Parsed(incoming.body);
  const Json request = review["request"];
  if (!request["dryRun"].Bool() && !request["object"]["deleteOptions"]["dryRun"])
    Judge({.ns = request["namespace"].String(), .name = request["name"].String()});
  return {.content_type = "application/json",
          .body = absl::Substitute(R"({"apiVersion": "admission.k8s.io/v1",
              "kind": "AdmissionReview", "response": {"uid": "$0", "allowed": true}})",
                                   request["uid"].Text())};
}

void EvictionChecker::Judge(const ObjectKey& evicted) {
  const std::string what = evicted.ToString() + " was evicted";
  if (!evicted.ns.starts_with(EvictedWorkload::kPrefix)) return report_(what);
  const JsonDocument pods = api_.Get(apis::kPod, {.ns = evicted.ns});
  const std::vector<Json> all = pods["items"].Items();
  const auto found = std::ranges::find(all, evicted, KeyOfObject);
  // A scaler may ask again before it has seen the pod go.
  if (found == all.end() || (*found)["metadata"]["deletionTimestamp"]) return;
  const Json pod = *found;
  const ObjectKey workload{.ns = evicted.ns, .name = pod["metadata"]["labels"]["app"].String()};
  const std::set<std::string> permitted =
      PermitsIn(api_.GetIfExists(apis::kSizingRecord, RecordOf(workload)));

  const MutexLock lock(mutex_);
  std::set<std::string>& admitted = evicted_[workload];
  admitted.insert(UidOf(pod));
  if (!permitted.contains(UidOf(pod)) && !ever_permitted_.contains(UidOf(pod)))
    report_(what + " without a recorded permit");
  if (HasAdvisedSize(pod)) report_(what + " although it had the advised size");
  // An eviction that was admitted a moment ago may not show yet. If it has failed instead, its pod
  // is still due to go for as long as the permit stands.
  const auto serving = absl::c_count_if(LivePodsOf(workload, pods), [&](Json each) {
    const std::string uid = UidOf(each);
    return IsReady(each) && uid != UidOf(pod) &&
           !(admitted.contains(uid) && permitted.contains(uid));
  });
  if (IsReady(pod) && EvictedWorkload::kReplicas - serving > EvictedWorkload::kMostDown)
    report_(absl::StrCat(what, ", which left ", serving, " of ", EvictedWorkload::kReplicas,
                         " pods serving"));
}

void EvictionChecker::WatchRecords(kube::Client& client, const std::stop_token& stop) {
  Registry registry;
  const auto replace = [this](const kube::Reflector::Objects& records) {
    for (const auto& [key, record] : records) RememberPermits(key, record);
  };
  kube::Reflector(client, registry, {.kind = apis::kSizingRecord},
                  {.project = kube::KeepJson,
                   .replace = replace,
                   .update = std::bind_front(&EvictionChecker::RememberPermits, this)})
      .Run(stop);
}

void EvictionChecker::RememberPermits(const ObjectKey& /*record*/,
                                      const std::optional<std::string>& object) {
  const MutexLock lock(mutex_);
  ever_permitted_.merge(PermitsIn(Parsed(object.value_or("{}"))));
}

}  // namespace snug::test
