#include "tools/sandbox/sandbox.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "tools/sandbox/cluster.h"
#include "tools/sandbox/scrape.h"

namespace snug::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kPatience = absl::Minutes(2);
constexpr std::array kFolders{"data", "logs", "nats", "pki"};
constexpr std::array kFiles{"kubeconfig", "kubectl", "processes.json"};

std::string LastLineOf(const os::Path& log) {
  const std::string text(absl::StripAsciiWhitespace(os::ReadFile(log).value_or("")));
  return text.substr(text.rfind('\n') + 1);
}

absl::Status NonEmpty(const absl::StatusOr<std::string>& output) {
  return output.ok() && output->empty() ? absl::UnavailableError("not yet") : output.status();
}

}  // namespace

Sandbox::Sandbox(const os::Path& dir, Installation installation, std::stop_token stop)
    : dir_(fs::absolute(dir).lexically_normal()),
      installation_(std::move(installation)),
      stop_(std::move(stop)),
      processes_(dir_),
      kubectl_(dir_, stop_) {}

Sandbox::~Sandbox() {
  if (guard_ == 0) return;
  Down().IgnoreError();  // Nobody is left to tell.
  Detach().IgnoreError();
}

absl::Status Sandbox::Up(const Options& options, const Progress& progress) {
  Cluster cluster(dir_, installation_, options);
  SNUG_RETURN_IF_ERROR(installation_.FetchTools(progress, stop_));
  SNUG_RETURN_IF_ERROR(cluster.FindTools());
  if (std::error_code error; !options.crds.empty() && !fs::is_directory(options.crds, error)) {
    return Invalid("--crds: ", options.crds, " is not a folder");
  }
  SNUG_RETURN_IF_ERROR(PrepareFolder());
  SNUG_RETURN_IF_ERROR(cluster.WriteFiles());
  SNUG_RETURN_IF_ERROR(StartGuard());

  progress("Starting etcd, NATS, Prometheus and the Kubernetes control plane");
  SNUG_RETURN_IF_ERROR(Launch(cluster.Stores()));
  SNUG_RETURN_IF_ERROR(Launch({cluster.ApiServer()}));
  if (!options.without_snug) SNUG_RETURN_IF_ERROR(InstallCrds(options.crds));
  progress(options.real_node
               ? "Starting a real node: kubelet, containerd and runc"
               : absl::StrCat("Starting ", options.nodes,
                              " simulated nodes: pods are scheduled, but no container runs"));
  SNUG_RETURN_IF_ERROR(Launch(cluster.ControllersAndNodes()));
  SNUG_RETURN_IF_ERROR(kubectl_.Apply(cluster.MetricsApiManifests()));
  if (options.without_snug) return AwaitCluster();
  SNUG_RETURN_IF_ERROR(InstallSnug(cluster));
  SNUG_RETURN_IF_ERROR(AwaitCluster());

  progress("Starting Snug: watcher, recommender, scaler, mutator and quota");
  SNUG_RETURN_IF_ERROR(Launch(cluster.Services()));
  return AwaitWebhook();
}

absl::Status Sandbox::Detach() {
  SNUG_RETURN_IF_ERROR(guard_pipe_.WriteAll("."));
  guard_pipe_ = os::Descriptor();
  waitpid(std::exchange(guard_, 0), nullptr, 0);
  return absl::OkStatus();
}

absl::Status Sandbox::Start(const std::string& name) {
  SNUG_ASSIGN_OR_RETURN(const Process process, processes_.Find(name));
  // It may have been signalled a moment ago.
  if (!AwaitExit(process, absl::Seconds(5)))
    return Invalid(name, " is still running as process ", process.pid);
  return Launch({process});
}

absl::Status Sandbox::Down() const {
  SNUG_RETURN_IF_ERROR(processes_.StopAll());
  if (!processes_.Find("node").ok()) return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(
      const os::Outcome cleaned,
      os::Run({.argv = {installation_.Share("sandbox/real-node"), "clean", dir_}}));
  return cleaned.exit_code == 0 ? absl::OkStatus()
                                : absl::InternalError("cleaning up the node: " + cleaned.err);
}

absl::Status Sandbox::PrepareFolder() const {
  std::vector<std::string> names(kFolders.begin(), kFolders.end());
  names.insert(names.end(), kFiles.begin(), kFiles.end());
  try {
    if (processes_.Exists()) {
      SNUG_ASSIGN_OR_RETURN(const std::vector<Process> earlier, processes_.List());
      if (std::ranges::any_of(earlier, &Process::IsAlive)) {
        return Invalid("a sandbox is running in ", dir_.string(), "; take it down first");
      }
      SNUG_RETURN_IF_ERROR(Down());
      for (const std::string& name : names) fs::remove_all(dir_ / name);
    }
    for (const std::string& name : names) {
      if (fs::exists(dir_ / name))
        return Invalid((dir_ / name).string(), " exists, and is not a sandbox's");
    }
    fs::create_directories(dir_);
    SNUG_RETURN_IF_ERROR(processes_.Reset());
    for (const char* folder : kFolders) fs::create_directory(dir_ / folder);
  } catch (const fs::filesystem_error& error) {
    return Invalid(error.path1().string(), ": ", error.code().message());
  }
  return absl::OkStatus();
}

// The pipe closes however this process ends, SIGKILL included.
absl::Status Sandbox::StartGuard() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return os::ErrnoStatus("making a pipe");
  const os::Descriptor reading(ends[0]);
  guard_pipe_ = os::Descriptor(ends[1]);
  SNUG_ASSIGN_OR_RETURN(
      guard_, os::Spawn({.argv = {installation_.Program("sandbox"), "guard", "--dir", dir_}},
                        processes_.LogOf("guard"), reading));
  return absl::OkStatus();
}

absl::Status Guard(const Sandbox& sandbox) {
  SNUG_ASSIGN_OR_RETURN(const std::string released, os::Descriptor(STDIN_FILENO).ReadAll());
  return released.empty() ? sandbox.Down() : absl::OkStatus();
}

absl::Status Sandbox::Launch(const std::vector<Process>& processes) {
  std::vector<Process> started;
  for (const Process& process : processes) {
    SNUG_ASSIGN_OR_RETURN(started.emplace_back(), processes_.Start(process));
  }
  for (const Process& process : started) SNUG_RETURN_IF_ERROR(AwaitReady(process, started));
  return absl::OkStatus();
}

absl::Status Sandbox::InstallCrds(const std::string& replacements) const {
  std::string replaced;
  if (!replacements.empty()) {
    SNUG_ASSIGN_OR_RETURN(
        replaced, Annotate(kubectl_.Run({"create", "-o", "name", "-f", replacements}), "--crds"));
  }
  // Each of the project's files is named for its CRD.
  const os::Path own = installation_.Share("kustomize/crds");
  SNUG_ASSIGN_OR_RETURN(const std::string names,
                        kubectl_.Run({"create", "--dry-run=client", "-o", "name", "-k", own}));
  for (const absl::string_view line : absl::StrSplit(names, '\n', absl::SkipEmpty())) {
    if (absl::StrContains(replaced, absl::StrCat(line, "\n"))) continue;
    const os::Path file = own / absl::StrCat(line.substr(line.find('/') + 1), ".yaml");
    SNUG_RETURN_IF_ERROR(kubectl_.Run({"apply", "-f", file}).status());
  }
  return Await("the CRDs", [this] {
    return kubectl_.Run({"wait", "--for=condition=Established", "crd", "--all"}).status();
  });
}

absl::Status Sandbox::InstallSnug(const Cluster& cluster) const {
  SNUG_RETURN_IF_ERROR(
      kubectl_.Run({"apply", "-k", installation_.Share("kustomize/overlays/external")}).status());
  SNUG_ASSIGN_OR_RETURN(
      const std::string patch,
      kubectl_.Run(
          {"get", "mutatingwebhookconfiguration", "snug-mutator", "-o",
           R"(go-template=[{{range $i, $_ := .webhooks}}{{if $i}},{{end}}{"op":"add","path":"/webhooks/{{$i}}/clientConfig","value":{"url":")" +
               cluster.WebhookUrl() + R"("}}{{end}}])"}));
  SNUG_RETURN_IF_ERROR(kubectl_
                           .Run({"patch", "mutatingwebhookconfiguration", "snug-mutator",
                                 "--type=json", "-p", patch})
                           .status());
  for (const std::string service : kServices) {
    SNUG_ASSIGN_OR_RETURN(const std::string token,
                          kubectl_.Run({"create", "token", "snug-" + service, "-n", "snug-system",
                                        "--duration=8760h"}));
    SNUG_RETURN_IF_ERROR(cluster.WriteServiceKubeconfig(service, token));
  }
  return absl::OkStatus();
}

absl::Status Sandbox::AwaitCluster() const {
  const std::pair<const char*, std::vector<std::string>> checks[] = {
      {"the default service account", {"get", "serviceaccount", "default"}},
      {"a node that takes pods",
       {"get", "nodes", "-o",
        "go-template={{range .items}}{{if not .spec.taints}}ready{{end}}{{end}}"}},
      {"the metrics API", {"get", "--raw", "/apis/metrics.k8s.io/v1beta1/pods"}}};
  for (const auto& check : checks) {
    SNUG_RETURN_IF_ERROR(Await(check.first, [&] { return NonEmpty(kubectl_.Run(check.second)); }));
  }
  return absl::OkStatus();
}

// The webhook fails open, so only its own count shows that the API server reaches it.
absl::Status Sandbox::AwaitWebhook() const {
  SNUG_ASSIGN_OR_RETURN(const std::vector<Process> mutators, processes_.ReplicasOf("mutator"));
  return Await("the API server to call the webhook", [&]() -> absl::Status {
    SNUG_RETURN_IF_ERROR(
        kubectl_.Run({"run", "probe", "--image=none", "--dry-run=server"}).status());
    SNUG_ASSIGN_OR_RETURN(const std::string metrics, Scrape(mutators));
    SNUG_ASSIGN_OR_RETURN(const double reviews, SumOf(metrics, "snug_admissions_total"));
    return reviews > 0 ? absl::OkStatus() : absl::UnavailableError("no review has arrived");
  });
}

absl::Status Sandbox::AwaitReady(const Process& process, const std::vector<Process>& needed) const {
  SNUG_ASSIGN_OR_RETURN(const http::TlsOptions tls, ReadTls(dir_));
  http::Client client;
  const auto check = [&]() -> absl::Status {
    SNUG_ASSIGN_OR_RETURN(
        const http::Response response,
        client.Send(
            {.url = process.ready_url, .tls = tls, .timeout = absl::Seconds(5), .stop = stop_}));
    return response.status == 200 ? absl::OkStatus() : absl::UnavailableError(response.body);
  };
  return Await(process.name, check, needed);
}

absl::Status Sandbox::Await(const std::string& what, const std::function<absl::Status()>& check,
                            const std::vector<Process>& needed) const {
  const Instant deadline = Instant::Now() + kPatience;
  do {
    const absl::Status status = check();
    if (status.ok()) return status;
    if (const auto dead = std::ranges::find(needed, false, &Process::IsAlive);
        dead != needed.end()) {
      return absl::InternalError(
          absl::StrCat(dead->name, " exited: ", LastLineOf(processes_.LogOf(dead->name))));
    }
    if (Instant::Now() > deadline) return Annotate(status, "gave up waiting for " + what);
  } while (os::Sleep(absl::Milliseconds(50), stop_));
  return absl::CancelledError("interrupted");
}

}  // namespace snug::sandbox
