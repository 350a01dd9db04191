#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

// Output for programs.
namespace snug::cli {

using Document = nlohmann::ordered_json;

std::string ToJson(const Document& document);
// Text stays text: a name such as "007" or "no" is quoted.
std::string ToYaml(const Document& document);

}  // namespace snug::cli
