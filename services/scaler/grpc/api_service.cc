#include "services/scaler/grpc/api_service.h"

#include <absl/cleanup/cleanup.h>

#include "libs/apis/pod.h"
#include "libs/base/mutex.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/bus/subjects.h"
#include "libs/runtime/controller.h"
#include "libs/telemetry/refusals.h"
#include "services/scaler/grpc/status_report.h"

namespace snug::scaler {
namespace {

// Each takes a thread.
constexpr int kMostWatches = 32;
constexpr int kMostReports = 96;
constexpr size_t kMostUnreadBytes = 4 << 20;

// Decisions between the bus's thread, which must not wait, and a caller who may be slow.
class Inbox {
 public:
  // `cut_off` is called once, when the caller has fallen too far behind.
  explicit Inbox(std::function<void()> cut_off) : cut_off_(std::move(cut_off)) {}

  void Put(absl::string_view payload) {
    const MutexLock lock(mutex_);
    if (unread_bytes_ > kMostUnreadBytes) return;
    unread_bytes_ += unread_.emplace_back(payload).size();
    if (unread_bytes_ > kMostUnreadBytes) cut_off_();
    wakeup_.Notify();
  }

  absl::StatusOr<std::vector<std::string>> Take(const std::stop_token& stop) {
    if (!wakeup_.WaitFor(absl::Seconds(1), stop))
      return absl::UnavailableError("this replica is stopping");
    const MutexLock lock(mutex_);
    if (unread_bytes_ > kMostUnreadBytes)
      return absl::ResourceExhaustedError("the caller reads too slowly");
    unread_bytes_ = 0;
    return std::exchange(unread_, {});
  }

 private:
  const std::function<void()> cut_off_;
  os::Wakeup wakeup_;
  Mutex mutex_;
  std::vector<std::string> unread_ ABSL_GUARDED_BY(mutex_);
  size_t unread_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

ApiService::ApiService(runtime::Service& service, std::stop_token stop)
    : service_(service),
      stop_(std::move(stop)),
      authorizer_(service.client()),
      writer_(service.client(), service.registry(), runtime::WriterOptionsOf(service)),
      calls_(service.registry().Counter("snug_grpc_calls_total",
                                        "Calls of the gRPC API that have ended, by code.")),
      watches_(kMostWatches),
      reports_(kMostReports) {}

grpc::Status ApiService::ReportStatus(grpc::ServerContext* context,
                                      const v1::ReportStatusRequest* request,
                                      v1::ReportStatusResponse* response) {
  return Finish("ReportStatus", Report(*context, *request, *response));
}

grpc::Status ApiService::WatchDecisions(grpc::ServerContext* context,
                                        const v1::WatchDecisionsRequest* request,
                                        grpc::ServerWriter<v1::WatchDecisionsResponse>* stream) {
  return Finish("WatchDecisions", Watch(*context, request->namespace_(), *stream));
}

absl::Status ApiService::Report(const grpc::ServerContext& context,
                                const v1::ReportStatusRequest& report,
                                v1::ReportStatusResponse& response) {
  if (!service_.options().apis.contains("zeropod"))
    return absl::UnimplementedError("--apis leaves out zeropod");
  const ObjectKey key{.ns = report.pod_namespace(), .name = report.pod_name()};
  SNUG_RETURN_IF_ERROR(Validate(report));
  SNUG_RETURN_IF_ERROR(
      authorizer_.MayActOnPods(BearerTokenIn(context.client_metadata()), "patch", key, stop_));
  if (report.phase() == v1::CONTAINER_PHASE_STOPPING) return absl::OkStatus();

  if (!reports_.Take(key.ns))
    return absl::ResourceExhaustedError("the namespace has too many reports under way");
  const absl::Cleanup leave = [&] { reports_.GiveBack(key.ns); };

  // A report that its sender has given up on must not land after the one that followed it.
  const std::shared_ptr<Mutex> of_pod = report_locks_.Of(key.ToString());
  const MutexLock lock(*of_pod);
  if (context.IsCancelled()) return absl::CancelledError("the caller has gone");
  // A fresh read: the mirror may lack this namespace, or the label that the last report set.
  SNUG_ASSIGN_OR_RETURN(const JsonDocument object,
                        service_.client().Fetch({.path = apis::kPod.Path(key), .stop = stop_}));
  SNUG_ASSIGN_OR_RETURN(const v1::Pod pod, apis::PodFromJson(object.root()));
  SNUG_ASSIGN_OR_RETURN(const ReportOutcome outcome, OutcomeOf(report, pod));
  if (outcome.label_patch) {
    SNUG_RETURN_IF_ERROR(writer_.Apply(
        apis::kPod, pod.meta(), {.body = *outcome.label_patch, .why = "a reported phase"}, stop_));
    response.set_label_changed(!writer_.dry_run());
  }
  if (outcome.event) writer_.Record(apis::kPod, pod.meta(), *outcome.event, stop_);
  return absl::OkStatus();
}

absl::Status ApiService::Watch(grpc::ServerContext& context, const std::string& ns,
                               grpc::ServerWriter<v1::WatchDecisionsResponse>& stream) {
  if (!ns.empty() && !apis::IsObjectName(ns)) return Invalid("namespace is not a name");
  const auto authorize = [&, token = BearerTokenIn(context.client_metadata())] {
    return authorizer_.MayActOnPods(token, "watch", {.ns = ns}, stop_);
  };
  SNUG_RETURN_IF_ERROR(authorize());
  if (!watches_.Take(ns))
    return absl::ResourceExhaustedError("this replica has no more watches for the namespace");
  const absl::Cleanup leave = [&] { watches_.GiveBack(ns); };

  // Only a cancellation ends a write that waits for the caller.
  Inbox inbox([&] {
    CountRefusals(service_.registry(), "api")("slow");
    context.TryCancel();
  });
  SNUG_ASSIGN_OR_RETURN(
      const bus::Subscription subscription,
      service_.bus().Subscribe(bus::DecisionSubject(service_.options().instance, ns),
                               std::bind_front(&Inbox::Put, &inbox)));
  // Tells the caller that the watch has begun.
  stream.SendInitialMetadata();
  for (;;) {
    SNUG_ASSIGN_OR_RETURN(const std::vector<std::string> payloads, inbox.Take(stop_));
    if (context.IsCancelled()) return absl::CancelledError("the caller has gone");
    // A watch must not outlive the caller's permission.
    if (payloads.empty()) continue;
    SNUG_RETURN_IF_ERROR(authorize());
    for (const std::string& payload : payloads) {
      v1::WatchDecisionsResponse response;
      if (bus::Decode(payload, *response.mutable_decision())) stream.Write(response);
    }
  }
}

grpc::Status ApiService::Finish(const char* method, const absl::Status& status) {
  calls_.Add({{"method", method}, {"code", absl::StatusCodeToString(status.code())}}).Increment();
  // The two sets of codes are the same.
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

}  // namespace snug::scaler
