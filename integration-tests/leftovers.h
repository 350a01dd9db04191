#pragma once

#include <string>
#include <vector>

#include "libs/os/files.h"

namespace snug::test {

// The command lines of the processes that name `dir` or work in it, and the mounts that name it.
inline std::vector<std::string> LeftoversOf(const os::Path& dir) {
  std::vector<std::string> found;
  const auto names_dir = [&](const std::string& text) {
    return text.find(dir.string()) != std::string::npos;
  };
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::error_code gone;
    const std::string command = os::ReadFile(process.path() / "cmdline").value_or("");
    if (names_dir(command) ||
        names_dir(std::filesystem::read_symlink(process.path() / "cwd", gone)))
      found.push_back(command);
  }
  if (names_dir(os::ReadFile("/proc/self/mountinfo").value_or(""))) found.emplace_back("a mount");
  return found;
}

}  // namespace snug::test
