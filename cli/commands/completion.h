#pragma once

#include <string>
#include <vector>

namespace snug::cli {

// kubectl completes a plugin's arguments, in any shell, by running the program of this name.
inline constexpr const char* kCompleter = "kubectl_complete-snug";
inline constexpr const char* kCompleteCommand = "__complete";

// What may stand in place of the last word, in Cobra's form: a line for each, and then a directive.
// CLI11 2.1 has no completion of its own.
std::string Complete(std::vector<std::string> words);

}  // namespace snug::cli
