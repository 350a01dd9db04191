#include "tools/sandbox/processes.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "libs/base/json.h"
#include "libs/base/status.h"
#include "libs/os/wakeup.h"

namespace snug::sandbox {
namespace {

constexpr const char* kStateFile = "sandbox.json";

// Empty if there is no such process, or if only its exit status is left.
std::string StartTimeOf(pid_t pid) {
  // Counted from the field after the command's name, which may itself hold spaces.
  constexpr size_t kState = 0;
  constexpr size_t kThreads = 17;
  constexpr size_t kStartTime = 19;
  const std::string stat = os::ReadFile(absl::StrCat("/proc/", pid, "/stat")).value_or("");
  const std::vector<std::string> fields =
      absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
  // A zombie still holds its ports while other threads are on their way out.
  if (fields.size() <= kStartTime || (fields[kState] == "Z" && fields[kThreads] == "1")) return "";
  return fields[kStartTime];
}

Process FromJson(Json entry) {
  Process process{.name = entry["name"].String(),
                  .ready_url = entry["ready_url"].String(),
                  .metrics_url = entry["metrics_url"].String(),
                  .api_address = entry["api_address"].String(),
                  .stops_cleanly = entry["stops_cleanly"].Bool(),
                  .pid = static_cast<pid_t>(entry["pid"].Int()),
                  .start_time = entry["start_time"].String()};
  for (const Json argument : entry["argv"].Items())
    process.command.argv.push_back(argument.String());
  for (const auto& [name, value] : entry["env"].Members())
    process.command.env[std::string(name)] = value.String();
  return process;
}

// Each process leads a group of its own, so this reaches its children too.
void Signal(const Process& process, int signal) {
  if (process.IsAlive()) kill(-process.pid, signal);
}

}  // namespace

bool Process::IsAlive() const {
  if (pid <= 1 || start_time.empty()) return false;
  if (StartTimeOf(pid) == start_time) return true;
  waitpid(pid, nullptr, WNOHANG);  // In case it is this process's child.
  return false;
}

bool AwaitExit(const Process& process, absl::Duration patience) {
  const Instant deadline = Instant::Now() + patience;
  while (process.IsAlive() && Instant::Now() < deadline) os::Sleep(absl::Milliseconds(10), {});
  return !process.IsAlive();
}

absl::Status Stop(const std::vector<Process>& processes) {
  for (const Process& process : processes) {
    Signal(process, SIGCONT);
    if (process.stops_cleanly) Signal(process, SIGTERM);
  }
  // A recommender saves every history first.
  const Instant deadline = Instant::Now() + absl::Minutes(1);
  for (const Process& process : processes) {
    if (process.stops_cleanly) AwaitExit(process, deadline - Instant::Now());
  }
  for (const Process& process : processes) Signal(process, SIGKILL);
  for (const Process& process : processes) {
    if (AwaitExit(process, absl::Seconds(30))) continue;
    return absl::InternalError(
        absl::StrCat(process.name, " (process ", process.pid, ") does not stop"));
  }
  return absl::OkStatus();
}

bool ProcessTable::Exists() const { return access((dir_ / kStateFile).c_str(), F_OK) == 0; }

absl::StatusOr<std::vector<Process>> ProcessTable::List() const {
  if (!Exists()) return absl::NotFoundError("there is no sandbox in " + dir_.string());
  SNUG_ASSIGN_OR_RETURN(const std::string text, os::ReadFile(dir_ / kStateFile));
  SNUG_ASSIGN_OR_RETURN(const JsonDocument state,
                        Annotate(JsonDocument::Parse(text), (dir_ / kStateFile).string()));
  std::vector<Process> processes;
  for (const Json entry : state.root().Items()) processes.push_back(FromJson(entry));
  return processes;
}

absl::StatusOr<Process> ProcessTable::Find(const std::string& name) const {
  SNUG_ASSIGN_OR_RETURN(const std::vector<Process> processes, List());
  const auto found = std::ranges::find(processes, name, &Process::name);
  if (found != processes.end()) return *found;
  return absl::NotFoundError(
      absl::StrCat((dir_ / "processes.json").string(), " lists no process named ", name));
}

absl::StatusOr<std::vector<Process>> ProcessTable::ReplicasOf(const std::string& service) const {
  SNUG_ASSIGN_OR_RETURN(std::vector<Process> processes, List());
  std::erase_if(processes,
                [&](const Process& process) { return !process.name.starts_with(service + "-"); });
  if (processes.empty()) return absl::NotFoundError("the sandbox has no " + service);
  return processes;
}

absl::StatusOr<Process> ProcessTable::Start(Process process) const {
  const os::Descriptor lock(open(dir_.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock.get(), LOCK_EX) != 0) return os::ErrnoStatus(dir_.string());
  SNUG_ASSIGN_OR_RETURN(std::vector<Process> processes, List());
  SNUG_ASSIGN_OR_RETURN(process.pid, os::Spawn(process.command, LogOf(process.name)));
  process.start_time = StartTimeOf(process.pid);

  const auto earlier = std::ranges::find(processes, process.name, &Process::name);
  (earlier == processes.end() ? processes.emplace_back() : *earlier) = process;
  if (const absl::Status saved = Save(processes); !saved.ok()) {
    Signal(process, SIGKILL);
    return saved;
  }
  return process;
}

absl::Status ProcessTable::StopAll() const {
  SNUG_ASSIGN_OR_RETURN(const std::vector<Process> processes, List());
  return Stop(processes);
}

absl::Status ProcessTable::Save(const std::vector<Process>& processes) const {
  nlohmann::json state = nlohmann::json::array();
  nlohmann::json listing = nlohmann::json::array();
  for (const Process& process : processes) {
    listing.push_back(
        {{"name", process.name}, {"pid", process.pid}, {"metrics_url", process.metrics_url}});
    if (!process.api_address.empty()) listing.back()["api_address"] = process.api_address;
    state.emplace_back(listing.back())
        .update({{"argv", process.command.argv},
                 {"env", process.command.env},
                 {"ready_url", process.ready_url},
                 {"stops_cleanly", process.stops_cleanly},
                 {"start_time", process.start_time}});
  }
  SNUG_RETURN_IF_ERROR(os::WriteFile(dir_ / kStateFile, state.dump(2) + "\n"));
  return os::WriteFile(dir_ / "processes.json", listing.dump(2) + "\n");
}

}  // namespace snug::sandbox
