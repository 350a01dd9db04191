#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include "cli/output/document.h"
#include "cli/output/terminal.h"
#include "libs/apis/kinds.h"
#include "libs/kube/client.h"
#include "libs/runtime/flags.h"

namespace snug::cli {

// One run of a command: kubectl's flags, the user's access to the cluster, and the output. Its
// errors name the cause and the next step, and keep their code.
class Session {
 public:
  struct Options {
    std::string kubeconfig;
    std::string context;
    absl::Duration request_timeout = absl::Minutes(1);
    std::string snug_namespace = "snug-system";
    std::string instance;
    std::string output;
    // As given; see ns().
    std::string ns;
    bool all_namespaces = false;
    std::string selector;
    std::vector<std::string> names;
  };

  // For every command that talks to a cluster. `formats` come on top of json, yaml and wide.
  void AddTo(runtime::Flags& flags, const std::vector<std::string>& formats = {});
  // -A, -l and the names of objects.
  void AddScopeTo(runtime::Flags& flags, const std::string& help_for_names);

  // Reads the kubeconfig, and does not contact the cluster yet.
  absl::Status Connect();
  kube::ConfigSources Sources() const;

  Options& options() { return options_; }
  const Options& options() const { return options_; }
  const std::vector<std::string>& formats() const { return formats_; }
  // Empty for all.
  const std::string& ns() const { return ns_; }
  const std::string& server() const { return client_->server(); }

  absl::StatusOr<JsonDocument> Send(kube::Call call);
  // An object that does not exist reads as an absent value.
  absl::StatusOr<JsonDocument> GetIfExists(const std::string& path);
  // A kind that the cluster does not serve has no objects.
  absl::Status List(const apis::Kind& kind, const std::string& ns,
                    absl::FunctionRef<void(Json)> on_item, const std::string& selector = "",
                    const std::string& field_selector = "");

  Terminal& terminal() { return terminal_; }
  bool WantsDocument() const { return options_.output == "json" || options_.output == "yaml"; }
  bool IsWide() const { return options_.output == "wide"; }
  void Print(absl::string_view text);
  void PrintDocument(const Document& document);
  // For standard error, unless the command fails.
  void Note(const std::string& text);
  const std::vector<std::string>& notes() const { return notes_; }
  // For output that shows them itself.
  std::vector<std::string> TakeNotes() { return std::exchange(notes_, {}); }
  void PrintNotes() const;

 private:
  absl::Status WithNextStep(const absl::Status& status) const;

  Options options_;
  std::vector<std::string> formats_;
  std::string ns_;
  Registry registry_;
  std::unique_ptr<kube::Client> client_;
  Terminal terminal_ = Terminal::OfThisProcess();
  std::vector<std::string> notes_;
};

}  // namespace snug::cli
