#include "libs/runtime/service.h"

#include <malloc.h>

#include <thread>

#include <google/protobuf/stubs/logging.h>

#include "libs/apis/installation.h"
#include "libs/base/status.h"
#include "libs/os/listener.h"
#include "libs/os/stop_signal.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/health.h"

namespace snug::runtime {
namespace {

// Left to itself, glibc has eight arenas for each core of the node, and lets each keep twice the
// largest block that was ever freed. Memory then grows with every new thread that meets a large
// message, and NATS starts one for each connection. Call before starting threads.
void KeepTheHeapSmall() {
  mallopt(M_ARENA_MAX, 2);               // NOLINT(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, 128 << 10);  // NOLINT(concurrency-mt-unsafe)
  // Every large allocation would first merge these small free blocks, when they have left the
  // cache.
  mallopt(M_MXFAST, 0);  // NOLINT(concurrency-mt-unsafe)
}

// glibc returns only the top of its heaps by itself, and a list or a replay frees pages below that.
void ReturnFreedMemory(const std::stop_token& stop) {
  while (os::Sleep(absl::Seconds(10), stop)) malloc_trim(0);
}

// The NATS client tries again in silence, even if the cause is an expired certificate.
void ExplainBusOutages(const bus::Connection* bus, const std::stop_token& stop) {
  while (os::Sleep(absl::Seconds(10), stop)) {
    if (const absl::Status why = bus->Diagnose(); !why.ok())
      log::Warning("NATS is out of reach", {why});
  }
}

}  // namespace

Service::Service(std::string name, const std::string& summary, uint16_t default_port)
    : name_(std::move(name)),
      options_{.metrics_address = {.port = default_port},
               .grpc_address = {.port = static_cast<uint16_t>(default_port + 10)}},
      flags_(program(), summary) {
  options_.AddTo(flags_);
}

Service::~Service() = default;

int Service::Main(int argc, const char* const* argv, const std::function<absl::Status()>& wire) {
  KeepTheHeapSmall();
  const os::StopSignal signal;
  stop_ = signal.token();
  if (const std::optional<int> exit_code = flags_.Parse(argc, argv)) return *exit_code;
  log::Configure(name_, options_.log_level, options_.log_format);
  os::AllowManyDescriptors();
  // Bad messages are reported where they are parsed; protobuf's own lines are not structured.
  google::protobuf::SetLogHandler(nullptr);

  absl::Status status = Connect();
  if (status.ok()) status = wire();
  if (!status.ok() && !stop_.stop_requested()) return Fail(program(), status);
  log::Info("stopped");
  return 0;
}

absl::Status Service::Connect() {
  SNUG_ASSIGN_OR_RETURN(
      const kube::Config config,
      kube::LoadConfig(kube::ConfigSources::FromEnvironment(options_.kubeconfig)));
  options_.FillDefaults(config.own_namespace);
  SNUG_ASSIGN_OR_RETURN(
      client_, Annotate(kube::Client::Create(config, program() + "/" + Version(), registry_, stop_),
                        "kubeconfig"));
  SNUG_ASSIGN_OR_RETURN(health_,
                        Health::Start(registry_, options_.metrics_address, options_.grpc_address));
  registry_.Gauge("snug_build_info", "Always 1.")
      .Add({{"service", name_}, {"version", Version()}})
      .Set(1);
  return OpenBus();
}

absl::Status Service::OpenBus() {
  do {
    absl::StatusOr<std::unique_ptr<bus::Connection>> bus =
        bus::Connection::Open({.urls = options_.nats_url,
                               .user = name_,
                               .password_file = options_.nats_password_file,
                               .ca_file = options_.nats_ca_file});
    const absl::Status status = bus.status();
    if (status.ok()) bus_ = *std::move(bus);
    if (!absl::IsUnavailable(status)) return status;
    health_->SetReadiness(status);
  } while (os::Sleep(absl::Milliseconds(500), stop_));
  return absl::CancelledError("interrupted");
}

absl::Status Service::AwaitApiServer() {
  // An API server that is starting can refuse a good token for a moment.
  constexpr int kMostRefusals = 6;
  int refusals = 0;
  do {
    const absl::Status status = Annotate(
        client_->Send({.path = "/version", .timeout = absl::Seconds(5), .stop = stop_}).status(),
        "the API server at " + client_->server());
    if (status.ok() || absl::IsPermissionDenied(status)) return absl::OkStatus();
    if (absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
        absl::IsFailedPrecondition(status))
      return status;
    if (absl::IsUnauthenticated(status)) {
      if (++refusals == kMostRefusals) return status;
    } else {
      health_->SetReadiness(Annotate(status, "waiting"));
    }
  } while (os::Sleep(absl::Milliseconds(500), stop_));
  return absl::CancelledError("interrupted");
}

absl::Status Service::Serve(const std::vector<Task>& tasks,
                            const std::function<absl::Status()>& readiness) {
  SNUG_RETURN_IF_ERROR(AwaitApiServer());
  log::Info("started", {{"version", Version()},
                        {"instance", options_.instance},
                        {"identity", options_.identity},
                        {"dry_run", options_.dry_run ? "true" : "false"}});
  SetAnnotation(apis::kDryRunAnnotation, options_.dry_run ? "true" : "false");
  SetAnnotation(apis::kUnreadyAnnotation, "starting");
  const std::stop_source stopping;
  std::vector<std::jthread> threads;
  threads.reserve(tasks.size() + 2);
  threads.emplace_back(ReturnFreedMemory, stopping.get_token());
  threads.emplace_back(std::bind_front(ExplainBusOutages, bus_.get()), stopping.get_token());
  for (const Task& task : tasks) threads.emplace_back(task, stopping.get_token());

  absl::Status ready;
  do {
    ready = readiness();
    health_->SetReadiness(ready);
    SetAnnotation(apis::kUnreadyAnnotation, ready.message());
  } while (bus_->Refusal().ok() && os::Sleep(absl::Milliseconds(ready.ok() ? 500 : 100), stop_));
  health_->SetReadiness(absl::UnavailableError("stopping"));
  stopping.request_stop();
  return bus_->Refusal();
}

void Service::SetAnnotation(const std::string& key, absl::string_view value) {
  const MutexLock lock(annotations_mutex_);
  annotations_[key] = std::string(value);
}

std::map<std::string, std::string> Service::Annotations() const {
  const MutexLock lock(annotations_mutex_);
  return annotations_;
}

}  // namespace snug::runtime
