#include "libs/kube/config.h"

#include <map>
#include <memory>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/http/client.h"
#include "libs/kube/yaml.h"

namespace snug::kube {
namespace {

using Type = YamlNode::Type;

struct ParsedFile {
  os::Path folder;
  YamlNode::Pointer root;
  // The first value that was read and has the wrong type.
  absl::Status wrong_type;
};

// A mapping in a kubeconfig file. A field that is missing or null reads as empty. So does one of
// the wrong type, which is noted in the file.
class Section {
 public:
  Section(const YamlNode& node, ParsedFile& file) : node_(&node), file_(&file) {}

  bool Has(const std::string& field) const { return !IsEmpty((*node_)[field]); }
  std::string Text(const std::string& field) const { return TextOf((*node_)[field]); }
  bool Flag(const std::string& field) const {
    const std::string word = absl::AsciiStrToLower(Text(field));
    if (word == "true" || word == "yes" || word == "y" || word == "on") return true;
    if (!word.empty() && word != "false" && word != "no" && word != "n" && word != "off")
      NoteWrongType((*node_)[field]);
    return false;
  }
  std::vector<std::string> Texts(const std::string& field) const {
    std::vector<std::string> texts;
    for (const Section& child : Children(field)) texts.push_back(TextOf(*child.node_));
    return texts;
  }
  // Relative to the file that the section is in.
  os::Path File(const std::string& field) const {
    return Has(field) ? file_->folder / Text(field) : "";
  }
  Section Child(const std::string& field) const { return {(*node_)[field], *file_}; }
  std::vector<Section> Children(const std::string& field) const {
    std::vector<Section> children;
    if (const YamlNode& list = (*node_)[field]; Is(list, Type::kList)) {
      for (const YamlNode::Pointer& child : list.children) children.emplace_back(*child, *file_);
    }
    return children;
  }

 private:
  static bool IsEmpty(const YamlNode& value) {
    return value.text.empty() && value.children.empty();
  }
  void NoteWrongType(const YamlNode& value) const {
    file_->wrong_type.Update(Invalid("line ", value.line, ": the value has the wrong type"));
  }
  bool Is(const YamlNode& value, Type type) const {
    if (value.type != type && !IsEmpty(value)) NoteWrongType(value);
    return value.type == type;
  }
  std::string TextOf(const YamlNode& value) const {
    return Is(value, Type::kScalar) ? value.text : "";
  }

  const YamlNode* node_;
  ParsedFile* file_;
};

// Several files as one: the first to define a name wins.
struct Kubeconfig {
  std::string current_context;
  std::vector<std::unique_ptr<ParsedFile>> files;
  std::map<std::pair<std::string, std::string>, Section> entries;

  absl::Status Add(const os::Path& path, absl::string_view text, InputBudget& budget) {
    SNUG_ASSIGN_OR_RETURN(const std::vector<YamlNode::Pointer> documents, ParseYaml(text, budget));
    if (documents.empty() || documents[0]->type == Type::kNull) return absl::OkStatus();
    if (documents[0]->type != Type::kMapping) return Invalid("not a YAML mapping");
    ParsedFile& file = *files.emplace_back(std::make_unique<ParsedFile>(
        ParsedFile{.folder = std::filesystem::absolute(path).parent_path(), .root = documents[0]}));
    const Section root(*file.root, file);
    if (current_context.empty()) current_context = root.Text("current-context");
    for (const std::string type : {"cluster", "user", "context"}) {
      for (const Section& entry : root.Children(type + "s")) {
        entries.try_emplace({type, entry.Text("name")}, entry.Child(type));
      }
    }
    return file.wrong_type;
  }

  absl::StatusOr<Section> Find(const std::string& type, const std::string& name) const {
    const auto found = entries.find({type, name});
    if (found == entries.end()) return Invalid("there is no ", type, " named \"", name, "\"");
    return found->second;
  }
};

absl::StatusOr<Material> ReadPem(const Section& section, const std::string& field) {
  Material material{.file = section.File(field)};
  const std::string data = field + "-data";
  if (section.Has(field) && section.Has(data))
    return Invalid(field, " and ", data, " are both set");
  if (!absl::Base64Unescape(section.Text(data), &material.inline_value)) {
    return Invalid(data, " is not base64");
  }
  return material;
}

absl::Status ReadCluster(const Section& cluster, Config& config) {
  const std::string server = cluster.Text("server");
  if (server.empty()) return Invalid("server is not set");
  config.server = absl::StrCat(absl::StrContains(server, "://") ? "" : "https://",
                               absl::StripSuffix(server, "/"));
  SNUG_RETURN_IF_ERROR(Annotate(http::AddressOfUrl(config.server).status(), "server"));
  SNUG_ASSIGN_OR_RETURN(config.authorities, ReadPem(cluster, "certificate-authority"));
  config.tls_server_name = cluster.Text("tls-server-name");
  config.insecure = cluster.Flag("insecure-skip-tls-verify");
  if (config.insecure && !config.authorities.empty()) {
    return Invalid("a certificate authority and insecure-skip-tls-verify are both set");
  }
  config.proxy_url = cluster.Text("proxy-url");
  const std::string scheme = config.proxy_url.substr(0, config.proxy_url.find("://"));
  if (!scheme.empty() && scheme != "http" && scheme != "https" && scheme != "socks5") {
    return Invalid("proxy-url must begin with http://, https:// or socks5://");
  }
  return absl::OkStatus();
}

absl::StatusOr<ExecPlugin> ReadExec(const Section& exec) {
  ExecPlugin plugin{.api_version = exec.Text("apiVersion"),
                    .install_hint = exec.Text("installHint"),
                    .provide_cluster_info = exec.Flag("provideClusterInfo")};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return Invalid("exec.apiVersion \"", plugin.api_version, "\" is not supported");
  }
  if (exec.Text("interactiveMode") == "Always") {
    return Invalid("exec.interactiveMode is Always, and a service has no terminal");
  }
  const std::string command = exec.Text("command");
  if (command.empty()) return Invalid("exec.command is not set");
  plugin.command.argv = exec.Texts("args");
  plugin.command.argv.insert(plugin.command.argv.begin(), absl::StrContains(command, '/')
                                                              ? exec.File("command").string()
                                                              : command);
  for (const Section& variable : exec.Children("env")) {
    plugin.command.env[variable.Text("name")] = variable.Text("value");
  }
  return plugin;
}

absl::Status ReadUser(const Section& user, Config& config) {
  for (const char* field : {"auth-provider", "as", "as-uid", "as-groups", "as-user-extra"}) {
    if (user.Has(field)) return Invalid(field, " is not supported");
  }
  config.token = {.inline_value = user.Text("token"), .file = user.File("tokenFile")};
  config.username = user.Text("username");
  config.password = user.Text("password");
  SNUG_ASSIGN_OR_RETURN(config.client_certificate, ReadPem(user, "client-certificate"));
  SNUG_ASSIGN_OR_RETURN(config.client_key, ReadPem(user, "client-key"));
  if (!config.client_certificate.empty() && config.client_key.empty()) {
    return Invalid("client-certificate is set without client-key");
  }
  if (user.Has("exec") && config.token.empty() && config.username.empty() &&
      config.client_certificate.empty()) {
    SNUG_ASSIGN_OR_RETURN(config.exec, ReadExec(user.Child("exec")));
  }
  return absl::OkStatus();
}

absl::StatusOr<Config> Resolve(const Kubeconfig& kubeconfig) {
  if (kubeconfig.current_context.empty()) return Invalid("current-context is not set");
  SNUG_ASSIGN_OR_RETURN(const Section context,
                        kubeconfig.Find("context", kubeconfig.current_context));
  Config config{.context_namespace = context.Text("namespace")};
  SNUG_ASSIGN_OR_RETURN(const Section cluster, kubeconfig.Find("cluster", context.Text("cluster")));
  SNUG_RETURN_IF_ERROR(
      Annotate(ReadCluster(cluster, config), "cluster " + context.Text("cluster")));
  // Credentials never travel in the clear.
  if (!context.Has("user") || !absl::StartsWithIgnoreCase(config.server, "https://")) return config;
  SNUG_ASSIGN_OR_RETURN(const Section user, kubeconfig.Find("user", context.Text("user")));
  SNUG_RETURN_IF_ERROR(Annotate(ReadUser(user, config), "user " + context.Text("user")));
  return config;
}

absl::StatusOr<Kubeconfig> ReadFiles(const ConfigSources& sources) {
  std::vector<std::string> paths = {sources.kubeconfig_flag};
  if (sources.kubeconfig_flag.empty())
    paths = absl::StrSplit(sources.kubeconfig_variable, ':', absl::SkipEmpty());
  Kubeconfig kubeconfig{.current_context = sources.context};
  InputBudget budget("kubeconfigs");
  for (const std::string& path : paths) {
    const absl::StatusOr<std::string> text = budget.Read(path);
    if (absl::IsNotFound(text.status()) && paths.size() > 1) continue;
    if (!text.ok()) return Invalid("kubeconfig ", text.status().message());
    SNUG_RETURN_IF_ERROR(Annotate(kubeconfig.Add(path, *text, budget), "kubeconfig " + path));
  }
  return kubeconfig;
}

absl::StatusOr<Config> FromFiles(const ConfigSources& sources, const std::string& name) {
  SNUG_ASSIGN_OR_RETURN(const Kubeconfig kubeconfig, ReadFiles(sources));
  absl::StatusOr<Config> config = Resolve(kubeconfig);
  for (const auto& file : kubeconfig.files) {
    if (!file->wrong_type.ok()) config = file->wrong_type;
  }
  return Annotate(std::move(config), "kubeconfig " + name);
}

Config InCluster(const ConfigSources& sources) {
  const bool ipv6 = absl::StrContains(sources.service_host, ':');
  const os::Path& dir = sources.service_account_dir;
  return {.server = absl::StrCat("https://", ipv6 ? "[" : "", sources.service_host,
                                 ipv6 ? "]:" : ":", sources.service_port),
          .authorities = {.file = dir / "ca.crt"},
          .token = {.file = dir / "token"},
          .own_namespace = std::string(
              absl::StripAsciiWhitespace(os::ReadFile(dir / "namespace").value_or("")))};
}

}  // namespace

ConfigSources ConfigSources::FromEnvironment(const std::string& kubeconfig_flag) {
  return {.kubeconfig_flag = kubeconfig_flag,
          .service_host = os::Environment("KUBERNETES_SERVICE_HOST"),
          .service_port = os::Environment("KUBERNETES_SERVICE_PORT"),
          .kubeconfig_variable = os::Environment("KUBECONFIG")};
}

absl::StatusOr<Config> LoadConfig(const ConfigSources& sources) {
  if (!sources.kubeconfig_flag.empty()) return FromFiles(sources, sources.kubeconfig_flag);
  std::error_code unreadable;
  if (!sources.service_host.empty() && !sources.service_port.empty() &&
      std::filesystem::exists(sources.service_account_dir / "token", unreadable)) {
    return InCluster(sources);
  }
  if (sources.kubeconfig_variable.empty()) {
    return Invalid("no cluster to connect to: pass --kubeconfig, set KUBECONFIG, or run in a pod");
  }
  return FromFiles(sources, sources.kubeconfig_variable);
}

std::vector<std::string> ContextNames(const ConfigSources& sources) {
  std::vector<std::string> names;
  const absl::StatusOr<Kubeconfig> kubeconfig = ReadFiles(sources);
  if (!kubeconfig.ok()) return names;
  for (const auto& [key, section] : kubeconfig->entries) {
    if (key.first == "context") names.push_back(key.second);
  }
  return names;
}

}  // namespace snug::kube
