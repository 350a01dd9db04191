#pragma once

// Each command gets the arguments from its own name on, and returns the exit code.
namespace snug::cli {

inline constexpr const char* kProgram = "kubectl-snug";

int RunReplay(int argc, const char* const* argv);

}  // namespace snug::cli
