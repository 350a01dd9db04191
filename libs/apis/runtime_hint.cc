#include "libs/apis/runtime_hint.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

namespace snug::apis {
namespace {

using Text = absl::string_view;
using Texts = std::initializer_list<Text>;
using Source = Launch::Source;
using Variable = Launch::Variable;
using OnWord = absl::FunctionRef<void(Text)>;

constexpr int kMebibyteShift = 20;
// Stands for whatever ends a shell's command.
constexpr Text kEnd = ";";

// What has been seen of one runtime.
struct Heap {
  // It may hold a setting that overrides all before it.
  void Hide() { fixed_bytes = 0; }
  void Fix(int64_t bytes) {
    is_set = true;
    fixed_bytes = bytes;
  }
  void Follow(bool is_valid) {
    is_set = true;
    follows_limit = is_valid;
  }

  // One of the runtime's variables or options is there, and one that sizes the heap is.
  bool is_mentioned = false;
  bool is_set = false;
  // It beats `follows_limit`. Zero is unknown.
  std::optional<int64_t> fixed_bytes;
  bool follows_limit = false;
};

bool IsOneOf(Text text, Texts all) { return absl::c_linear_search(all, text); }
bool StartsWithAny(Text text, Texts all) {
  return absl::c_any_of(all, [&](Text each) { return absl::StartsWith(text, each); });
}
bool EndsWithAny(Text text, Texts all) {
  return absl::c_any_of(all, [&](Text each) { return absl::EndsWith(text, each); });
}
Text BaseName(Text path) { return path.substr(path.rfind('/') + 1); }

// Zero unless all of `digits` is a positive number that stays within 63 bits.
int64_t Shifted(Text digits, int shift, int base = 10) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  const bool is_valid = error == std::errc() && end == digits.end() && number > 0 &&
                        number <= std::numeric_limits<int64_t>::max() >> shift;
  return is_valid ? number << shift : 0;
}

// Each unit is 1024 times the one before, and the first is 1024 bytes.
int64_t Bytes(Text text, Texts units) {
  int shift = 0;
  for (const Text unit : units) {
    shift += 10;
    if (absl::ConsumeSuffix(&text, unit)) return Shifted(text, shift);
  }
  return Shifted(text, 0);
}

int64_t JvmBytes(Text text) {
  return std::max(Bytes(text, {"k", "m", "g", "t"}), Bytes(text, {"K", "M", "G", "T"}));
}

int64_t HexNumber(Text text) {
  return Shifted(absl::StripPrefix(absl::StripPrefix(text, "0x"), "0X"), 0, 16);
}

bool IsPercentage(Text text) {
  double percent = 0;
  return absl::SimpleAtod(text, &percent) && percent > 0 && percent <= 100;
}

// Of two with one name, the container gets the last.
const Variable* Find(const Launch& launch, Text name) {
  const Variable* last = nullptr;
  for (const Variable& each : launch.env) {
    if (each.name == name) last = &each;
  }
  return last;
}

// Splits as a shell roughly would, but also within quotes, which often hold a whole command.
void ForEachWord(Text text, OnWord on_word) {
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char next = at < text.size() ? text[at] : ' ';
    const bool is_continued = at > 0 && text[at - 1] == '\\';
    const bool ends = next == ';' || next == '&' || next == '|' || (next == '\n' && !is_continued);
    if (!ends && static_cast<unsigned char>(next) > ' ' && next != '"' && next != '\'' &&
        next != '\\')
      continue;
    if (at > start) on_word(text.substr(start, at - start));
    if (ends) on_word(kEnd);
    start = at + 1;
  }
}

// Finds the variables that a command line names.
class References {
 public:
  explicit References(const Launch& launch) : launch_(launch) {}

  // Of a word such as $NAME, ${NAME} or $(NAME). Each is found only a few times, as its whole value
  // is then read again.
  const Variable* Follow(Text word) {
    constexpr int kMostTimes = 8;
    if (!absl::ConsumePrefix(&word, "$")) return nullptr;
    if (StartsWithAny(word, {"(", "{"})) word.remove_prefix(1);
    if (by_name_.empty()) {
      for (const Variable& each : launch_.env) by_name_[each.name].variable = &each;
    }
    const auto found = by_name_.find(word.substr(0, word.find_first_of(")}:")));
    if (found == by_name_.end() || ++found->second.times > kMostTimes) return nullptr;
    return found->second.variable;
  }

 private:
  struct Entry {
    const Variable* variable = nullptr;
    int times = 0;
  };

  const Launch& launch_;
  std::map<Text, Entry> by_name_;
};

// An option may follow an equals sign, as in `JAVA_OPTS=-Xmx1g java`. In a system property, it is
// meant for another process.
Text OptionIn(Text word) {
  if (absl::StartsWith(word, "-D")) return {};
  const size_t nested = word.find("=-");
  const bool is_nested = nested != Text::npos && nested + 2 < word.size() &&
                         (word[nested + 2] == 'X' || word[nested + 2] == '-');
  return absl::StripPrefix(is_nested ? word.substr(nested + 1) : word, "-J");
}

void ReadJvmOption(Text word, Heap& heap) {
  Text option = OptionIn(word);
  if (!StartsWithAny(option, {"-Xm", "-XX:"})) return;
  heap.is_mentioned = true;
  if (absl::ConsumePrefix(&option, "-Xmx") || absl::ConsumePrefix(&option, "-XX:MaxHeapSize=")) {
    heap.Fix(JvmBytes(option));
  } else if (absl::ConsumePrefix(&option, "-XX:MaxRAMPercentage=") ||
             absl::ConsumePrefix(&option, "-XX:MaxRAMFraction=")) {
    heap.Follow(IsPercentage(option));
  } else if (StartsWithAny(option, {"-XX:MaxRAM=", "-XX:-UseContainerSupport"})) {
    // A percentage is then not one of the limit.
    heap.Fix(heap.fixed_bytes.value_or(0));
  }
}

void ReadNodeOption(Text word, Heap& heap) {
  constexpr Text kFlag = "--max-old-space-size";
  const Text option = OptionIn(word);
  // V8 takes underscores for dashes.
  const auto same = [](char given, char own) { return (given == '_' ? '-' : given) == own; };
  if (!absl::c_equal(option.substr(0, kFlag.size()), kFlag, same)) return;
  Text rest = option.substr(kFlag.size());
  if (absl::ConsumePrefix(&rest, "-percentage=")) return heap.Follow(IsPercentage(rest));
  heap.Fix(Shifted(absl::StripPrefix(rest, "="), kMebibyteShift));
}

void ReadOptions(const Variable* variable, void (*read)(Text, Heap&), Heap& heap) {
  if (variable == nullptr) return;
  heap.is_mentioned = true;
  if (variable->source != Source::kLiteral) return heap.Hide();
  ForEachWord(variable->value, [&](Text word) {
    if (absl::StartsWith(word, "$(")) heap.Hide();
    read(word, heap);
  });
}

bool IsJvmVariable(Text name) {
  return EndsWithAny(name, {"JAVA_OPTS", "JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JAVA_ARGS",
                            "JVM_OPTS", "JVM_OPTIONS", "JVM_ARGS", "JVM_FLAGS", "HEAP_OPTS",
                            "CATALINA_OPTS", "JAVA_OPTS_APPEND"});
}

// The JVM reads its own two variables first. Scripts put the others on the command line, and the
// general one before a program's own.
void ReadJvmVariables(const Launch& launch, Heap& heap) {
  const Texts first = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS"};
  for (const Text name : first) ReadOptions(Find(launch, name), ReadJvmOption, heap);
  for (const Variable& each : launch.env) {
    const bool may_be_options = EndsWithAny(each.name, {"OPTS", "OPTIONS", "ARGS", "FLAGS"}) &&
                                absl::StrContains(each.value, "-X");
    if ((may_be_options || IsJvmVariable(each.name)) && !IsOneOf(each.name, first))
      ReadOptions(&each, ReadJvmOption, heap);
  }
}

// Reads the command line word by word.
class CommandReader {
 public:
  CommandReader(const Launch& launch, Heap& jvm, Heap& node)
      : launch_(launch), jvm_(jvm), node_(node), at_program_(!launch.command.empty()) {}

  // Returns the runtime that the last such program belongs to.
  v1::Runtime Read() {
    const auto read = [this](Text word) { ReadWord(word); };
    for (const Text text : launch_.command) ForEachWord(text, read);
    for (const Text text : launch_.args) ForEachWord(text, read);
    return program_;
  }

 private:
  void ReadWord(Text word) {
    NoteProgram(word);
    if (word == kEnd) has_jar_option_ = is_past_jar_ = false;
    ReadNodeOption(word, node_);
    // What follows the archive goes to the application, and not to the JVM.
    if (is_past_jar_) return;
    is_past_jar_ = has_jar_option_ && absl::EndsWith(word, ".jar");
    has_jar_option_ = has_jar_option_ || word == "-jar";
    ReadJvmOption(word, jvm_);
    const Variable* variable = references_.Follow(word);
    if (variable != nullptr &&
        (IsJvmVariable(variable->name) || absl::StrContains(variable->value, "-X")))
      ReadOptions(variable, ReadJvmOption, jvm_);
  }

  // "node" is also a common argument, as in `csi-driver node`.
  void NoteProgram(Text word) {
    const Text name = BaseName(word);
    if (name == "java") program_ = v1::RUNTIME_JVM;
    if (name == "dotnet") program_ = v1::RUNTIME_DOTNET;
    if ((at_program_ && IsOneOf(name, {"node", "nodejs", "npm", "npx", "yarn", "pnpm"})) ||
        (has_said_node_ && EndsWithAny(name, {".js", ".mjs", ".cjs", ".ts"})))
      program_ = v1::RUNTIME_NODE;
    has_said_node_ = has_said_node_ || name == "node";
    at_program_ =
        word == kEnd || (at_program_ && (word.front() == '-' || absl::StrContains(word, '=') ||
                                         IsOneOf(name, {"sh", "ash", "bash", "dash", "exec", "env",
                                                        "tini", "dumb-init", "nice"})));
  }

  const Launch& launch_;
  References references_{launch_};
  Heap& jvm_;
  Heap& node_;
  bool at_program_;
  bool has_said_node_ = false;
  bool has_jar_option_ = false;
  bool is_past_jar_ = false;
  v1::Runtime program_ = v1::RUNTIME_UNSPECIFIED;
};

Heap GoHeap(const Launch& launch) {
  Heap heap;
  const Variable* limit = Find(launch, "GOMEMLIMIT");
  if (limit == nullptr || (limit->source == Source::kLiteral && IsOneOf(limit->value, {"", "off"})))
    return heap;
  if (limit->source == Source::kMemoryLimit) {
    heap.Follow(true);
  } else {
    heap.Fix(Bytes(absl::StripSuffix(limit->value, "B"), {"Ki", "Mi", "Gi", "Ti"}));
  }
  return heap;
}

Heap DotnetHeap(const Launch& launch) {
  Heap heap;
  heap.is_mentioned = absl::c_any_of(launch.env, [](const Variable& each) {
    return StartsWithAny(each.name, {"DOTNET_", "COMPlus_", "ASPNETCORE_"});
  });
  if (!heap.is_mentioned) return heap;
  const auto either = [&](Text name, Text older_name) {
    const Variable* found = Find(launch, name);
    if (found == nullptr) found = Find(launch, older_name);
    return found != nullptr && IsOneOf(found->value, {"0", "0x0"}) ? nullptr : found;
  };
  if (const Variable* limit = either("DOTNET_GCHeapHardLimit", "COMPlus_GCHeapHardLimit"))
    heap.Fix(HexNumber(limit->value));
  if (const Variable* share =
          either("DOTNET_GCHeapHardLimitPercent", "COMPlus_GCHeapHardLimitPercent"))
    heap.Follow(HexNumber(share->value) > 0 && HexNumber(share->value) < 100);
  return heap;
}

v1::Runtime RuntimeOfImage(Text image) {
  image = image.substr(0, image.find('@'));
  const Text folder = image.substr(0, image.rfind('/') + 1);
  const Text name = BaseName(image).substr(0, BaseName(image).find(':'));
  if (absl::EndsWith(folder, "dotnet/") || absl::StartsWith(name, "dotnet"))
    return v1::RUNTIME_DOTNET;
  // Others' images of that name, such as calico/node, are about a cluster's nodes.
  const bool is_official = folder.empty() || EndsWithAny(folder, {"library/", "docker.io/"});
  if ((name == "node" && is_official) || absl::StartsWith(name, "nodejs")) return v1::RUNTIME_NODE;
  const bool is_jvm =
      StartsWithAny(name, {"openjdk", "jdk", "jre", "java1", "java2", "eclipse-temurin",
                           "amazoncorretto", "zulu-openjdk", "liberica-", "ibm-semeru"}) ||
      IsOneOf(name, {"java", "ibmjava", "sapmachine", "tomcat", "jetty", "wildfly", "maven",
                     "gradle", "elasticsearch", "opensearch", "logstash", "solr", "kafka",
                     "cp-kafka", "zookeeper", "cassandra", "keycloak", "jenkins", "flink"});
  return is_jvm ? v1::RUNTIME_JVM : v1::RUNTIME_UNSPECIFIED;
}

}  // namespace

Source SourceOf(const ResourceField& field, Text own_container) {
  const bool is_own_limit = field.resource == "limits.memory" &&
                            IsOneOf(field.container, {"", own_container}) &&
                            IsOneOf(field.divisor, {"", "0", "1"});
  return is_own_limit ? Source::kMemoryLimit : Source::kHidden;
}

v1::RuntimeHint RuntimeOf(const Launch& launch) {
  Heap jvm;
  Heap node;
  ReadJvmVariables(launch, jvm);
  ReadOptions(Find(launch, "NODE_OPTIONS"), ReadNodeOption, node);
  const v1::Runtime of_program = CommandReader(launch, jvm, node).Read();
  // This one overrides the command line.
  ReadOptions(Find(launch, "_JAVA_OPTIONS"), ReadJvmOption, jvm);
  const v1::Runtime of_image = RuntimeOfImage(launch.image);

  // Tracing agents give every container the variables of all runtimes, so those count least.
  using Candidate = std::pair<v1::Runtime, Heap>;
  const auto weight = [&](const Candidate& candidate) {
    const auto& [kind, heap] = candidate;
    return std::array{kind == of_program, heap.is_set, kind == of_image, heap.is_mentioned};
  };
  const std::array<Candidate, 4> candidates = {{{v1::RUNTIME_JVM, jvm},
                                                {v1::RUNTIME_NODE, node},
                                                {v1::RUNTIME_DOTNET, DotnetHeap(launch)},
                                                {v1::RUNTIME_GO, GoHeap(launch)}}};
  const Candidate& best = *std::ranges::max_element(candidates, std::less(), weight);
  v1::RuntimeHint hint;
  if (!absl::c_linear_search(weight(best), true)) return hint;
  hint.set_kind(best.first);
  hint.set_heap_bytes(best.second.fixed_bytes.value_or(0));
  hint.set_heap_follows_limit(best.second.follows_limit && !best.second.fixed_bytes);
  return hint;
}

}  // namespace snug::apis
