#include "libs/os/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include <absl/cleanup/cleanup.h>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"

namespace snug::os {
namespace {

std::vector<std::string> MergedEnvironment(const std::map<std::string, std::string>& additions) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : additions) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Boost.Process 1.81 cannot start a session or reset signals. Nor does it close descriptors safely:
// version 1 then reports a missing program as started, and version 2 leaves some of them open.
absl::StatusOr<pid_t> Start(const Command& command, const Descriptor& in, const Descriptor& out,
                            const Descriptor& err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  if (in.valid()) {
    posix_spawn_file_actions_adddup2(&actions, in.get(), STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  // The child must not inherit the signals that StopSignal blocks or ignores.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> argv = command.argv;
  std::vector<std::string> env = MergedEnvironment(command.env);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv.at(0).c_str(), &actions, &attributes,
                                 Pointers(argv).data(), Pointers(env).data());
  if (error == 0) return pid;
  errno = error;
  return ErrnoStatus(absl::StrCat("running ", command.argv.at(0)));
}

// Unlike a pipe, it cannot fill up and block the child.
Descriptor MemoryFile() {
  return Descriptor(memfd_create("snug", MFD_CLOEXEC | MFD_ALLOW_SEALING));
}

bool IsLarger(const Descriptor& file, size_t mebibytes) {
  struct stat about{};
  return fstat(file.get(), &about) == 0 && static_cast<size_t>(about.st_size) > (mebibytes << 20);
}

absl::StatusOr<std::string> ReadFromStart(const Descriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return file.ReadAll();
}

}  // namespace

absl::StatusOr<Outcome> Run(const Command& command, const RunOptions& options) {
  const Descriptor in = MemoryFile();
  const Descriptor out = MemoryFile();
  const Descriptor err = MemoryFile();
  SNUG_RETURN_IF_ERROR(in.WriteAll(options.input));
  lseek(in.get(), 0, SEEK_SET);
  SNUG_ASSIGN_OR_RETURN(const pid_t pid, Start(command, in, out, err));

  const Instant deadline = Instant::Now() + options.timeout;
  const auto check_output = [&] {
    const size_t most = options.most_output_mebibytes;
    if (!IsLarger(out, most) && !IsLarger(err, most)) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrCat(command.argv.at(0), " printed more than ", most, " MiB"));
  };
  int status = 0;
  absl::Status failure;
  while (failure.ok() && waitpid(pid, &status, WNOHANG) == 0) {
    if (!Sleep(absl::Milliseconds(5), options.stop)) {
      failure = absl::CancelledError("interrupted");
    } else if (Instant::Now() >= deadline) {
      failure = absl::DeadlineExceededError(absl::StrCat(
          command.argv.at(0), " did not finish within ", absl::FormatDuration(options.timeout)));
    } else {
      failure = check_output();
    }
  }
  if (!failure.ok()) {
    kill(-pid, SIGKILL);
    waitpid(pid, &status, 0);
  }
  // A process that it left behind could otherwise go on filling memory.
  for (const Descriptor* file : {&out, &err}) fcntl(file->get(), F_ADD_SEALS, F_SEAL_GROW);
  SNUG_RETURN_IF_ERROR(failure);
  SNUG_RETURN_IF_ERROR(check_output());
  Outcome outcome{.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
  SNUG_ASSIGN_OR_RETURN(outcome.out, ReadFromStart(out));
  SNUG_ASSIGN_OR_RETURN(outcome.err, ReadFromStart(err));
  return outcome;
}

absl::StatusOr<pid_t> Spawn(const Command& command, const Path& log, const Descriptor& input) {
  const Descriptor out(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  if (!out.valid()) return ErrnoStatus(log.string());
  return Start(command, input, out, out);
}

}  // namespace snug::os
