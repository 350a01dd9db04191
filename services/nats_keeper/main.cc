#include "libs/base/status.h"
#include "libs/os/stop_signal.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/flags.h"
#include "libs/telemetry/log.h"
#include "services/nats_keeper/keeper.h"

namespace snug::nats_keeper {
namespace {

constexpr const char* kProgram = "snug-nats-keeper";

absl::Status Run(const std::string& kubeconfig, const Options& options, bool once,
                 const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const kube::Config config,
                        kube::LoadConfig(kube::ConfigSources::FromEnvironment(kubeconfig)));
  Registry registry;
  SNUG_ASSIGN_OR_RETURN(const std::unique_ptr<kube::Client> client,
                        kube::Client::Create(config, kProgram, registry, stop));
  Keeper keeper(*client, options);
  absl::Status last;
  do {
    absl::Status status = keeper.WriteFiles(stop);
    if (status.ok() && once) return status;
    if (status.ok()) status = keeper.Reload();
    if (!status.ok() && status != last) log::Warning("NATS lacks current credentials", {status});
    last = status;
  } while (os::Sleep(absl::Seconds(2), stop));
  return once ? last : absl::OkStatus();
}

int Main(int argc, const char* const* argv) {
  const os::StopSignal signal;
  std::string kubeconfig;
  Options options;
  bool once = false;
  runtime::Flags flags(kProgram, "Gives a NATS server the credentials in the Secret snug-nats.");
  flags.Add("--kubeconfig", kubeconfig,
            "Path of a kubeconfig (default: the pod's account, then KUBECONFIG)");
  flags.Add("--namespace", options.ns, "Where the Secret is, or is made");
  flags.Add("--host", options.host, "The servers' name in a new certificate");
  flags.Add("--permissions-file", options.permissions_file, "What each service may do on the bus");
  flags.Add("--folder", options.folder, "Where the server reads its files, and writes nats.pid");
  flags.Add("--once", once, "Exit when the files are written");
  if (const std::optional<int> exit_code = flags.Parse(argc, argv)) return *exit_code;
  log::Configure("nats-keeper", log::Level::kInfo, log::Format::kJson);
  const absl::Status status = Run(kubeconfig, options, once, signal.token());
  return status.ok() ? 0 : runtime::Fail(kProgram, status);
}

}  // namespace
}  // namespace snug::nats_keeper

int main(int argc, char** argv) { return snug::nats_keeper::Main(argc, argv); }
