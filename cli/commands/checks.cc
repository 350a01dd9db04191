#include "cli/commands/checks.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "cli/output/terminal.h"
#include "libs/apis/admission.h"

namespace snug::cli {
namespace {

// As long as a replica's peers wait for it.
constexpr absl::Duration kLeaseDuration = absl::Seconds(15);

std::string SeeLogs(const std::string& service, const Installation& installation) {
  return absl::StrCat("`kubectl -n ", installation.controls.ns, " logs deploy/snug-", service, "`");
}

bool IsLive(const Replica& replica, const Installation& earlier, absl::Time now) {
  return absl::AbsDuration(now - replica.renewed) < kLeaseDuration ||
         absl::c_any_of(
             earlier.replicas,
             [&](const Replica& before) {
               return before.service == replica.service && before.identity == replica.identity &&
                      before.renewed != replica.renewed;
             });
}

Check CheckService(const std::string& service, const Installation& installation,
                   const Installation& earlier, absl::Time now) {
  size_t live = 0;
  for (const Replica& replica : installation.replicas) {
    if (replica.service != service || !IsLive(replica, earlier, now)) continue;
    ++live;
    const std::string why = replica.Annotation(apis::kUnreadyAnnotation);
    if (why.empty()) continue;
    return {service, Verdict::kFailed,
            absl::StrCat(replica.identity, " is up, but not in sync: ", why),
            absl::StrCat(service == "watcher" ? "See that NATS is up"
                                              : "See that NATS and the watcher are up",
                         ", and read ", SeeLogs(service, installation))};
  }
  if (live > 0) return {service, Verdict::kOk, Count(live, "replica") + " up and in sync"};
  if (service == "quota" &&
      (installation.dry_run || !settings::Serves(installation.settings, "elasticquota")))
    return {service, Verdict::kOk, "not running, and not needed"};
  return {service, Verdict::kFailed, "no replica is up",
          absl::StrCat("See `kubectl -n ", installation.controls.ns, " get pods` and ",
                       SeeLogs(service, installation))};
}

}  // namespace

std::vector<Check> CheckServices(const Installation& installation, const Installation& earlier,
                                 absl::Time now) {
  if (!installation.hidden.ok()) {
    return {{"services", Verdict::kUnknown, "you may not read their Leases",
             "Ask for permission to list leases in " + installation.controls.ns}};
  }
  if (!installation.found) {
    return {{"services", Verdict::kFailed,
             absl::StrCat("namespace ", installation.controls.ns, " has no installation named ",
                          installation.instance),
             "Install Snug, or say where it is with --snug-namespace and --instance"}};
  }
  std::vector<Check> checks;
  for (const char* service : {"watcher", "recommender", "scaler", "quota"})
    checks.push_back(CheckService(service, installation, earlier, now));
  return checks;
}

Check CheckWebhook(const absl::Status& answer, const absl::Status& registered,
                   const Installation& installation) {
  const char* name = "webhook";
  absl::string_view said = answer.message();
  if (const size_t at = said.find(apis::kProbeAnswer); at != absl::string_view::npos) {
    said.remove_prefix(at + apis::kProbeAnswer.size());
    if (said == apis::kProbeInSync)
      return {name, Verdict::kOk, "the mutator answers, and is in sync"};
    return {name, Verdict::kFailed, absl::StrCat("the mutator answers, but is not in sync: ", said),
            "See that NATS and the watcher are up, and read " + SeeLogs("mutator", installation)};
  }
  if (absl::IsNotFound(registered)) {
    if (installation.dry_run) return {name, Verdict::kOk, "not registered, and not needed"};
    return {name, Verdict::kFailed,
            absl::StrCat("there is no MutatingWebhookConfiguration ", installation.instance,
                         "-mutator"),
            "Apply Snug's manifests again"};
  }
  // The probe is no valid pod, so this is how it ends if no webhook stops it.
  if (!answer.ok() && !absl::StartsWith(said, "HTTP 422")) {
    return {name, Verdict::kUnknown, absl::StrCat("cannot try a pod as a dry run: ", said),
            "Give -n with a namespace in which you may create pods"};
  }
  return {name, Verdict::kFailed,
          "the mutator does not answer, so new pods keep their template's size",
          absl::StrCat("Read ", SeeLogs("mutator", installation),
                       ", and see that the control plane can reach its port 10250")};
}

Check CheckMetrics(const absl::Status& metrics_api, const Installation& installation) {
  const char* name = "metrics";
  const char* cure =
      "Install or mend metrics-server, or give the watcher a --prometheus-url that scrapes the "
      "kubelets";
  const Replica* poller = nullptr;
  for (const Replica& replica : installation.replicas) {
    if (!replica.Annotation(apis::kUsageSourceAnnotation).empty()) poller = &replica;
  }
  if (poller != nullptr) {
    const std::string source = poller->Annotation(apis::kUsageSourceAnnotation);
    const std::string error = poller->Annotation(apis::kUsageErrorAnnotation);
    if (error.empty()) return {name, Verdict::kOk, "the watcher reads usage from " + source};
    return {name, Verdict::kFailed,
            absl::StrCat("the watcher gets no usage from ", source, ": ", error), cure};
  }
  if (metrics_api.ok()) return {name, Verdict::kOk, "metrics.k8s.io answers"};
  if (absl::IsPermissionDenied(metrics_api))
    return {name, Verdict::kUnknown, "you may not read usage",
            "Ask for permission to list pods.metrics.k8s.io"};
  return {name, Verdict::kFailed,
          absl::StrCat("metrics.k8s.io does not answer: ", metrics_api.message()), cure};
}

Check CheckPrometheus(const Installation& installation) {
  const char* name = "prometheus";
  if (!installation.hidden.ok()) {
    return {name, Verdict::kUnknown, "you may not read what the services say of it",
            "Ask for permission to list leases in " + installation.controls.ns};
  }
  bool is_given = false;
  std::string no_history;
  std::string no_harm;
  for (const Replica& replica : installation.replicas) {
    // One that has stopped leaves its last word behind.
    if (installation.replicas.back().renewed - replica.renewed > kLeaseDuration) continue;
    const std::string source = replica.Annotation(apis::kUsageSourceAnnotation);
    is_given |= source == "Prometheus" ||
                replica.annotations.contains(apis::kHistoryErrorAnnotation) ||
                replica.annotations.contains(apis::kPrometheusAnnotation);
    if (no_history.empty()) no_history = replica.Annotation(apis::kHistoryErrorAnnotation);
    if (!source.empty()) no_harm = replica.Annotation(apis::kHarmErrorAnnotation);
  }
  const char* cure =
      "See that Prometheus is up, and that --prometheus-url and its credentials lead to it";
  if (!no_history.empty())
    return {name, Verdict::kFailed, "the recommender gets no past usage: " + no_history, cure};
  if (no_harm.empty()) {
    return {name, Verdict::kOk,
            is_given ? "no service has trouble with it"
                     : "none is given, so history begins with enrolment"};
  }
  const std::string finding = "the watcher gets no throttling or kills from " + no_harm;
  // It is up, and the rest works.
  if (absl::StrContains(no_harm, "HTTP 401") || absl::StrContains(no_harm, "HTTP 403"))
    return {name, Verdict::kWarning, finding,
            "Give the watcher its own --prometheus-url, with credentials"};
  return {name, Verdict::kFailed, finding, cure};
}

Check CheckResize(const Installation& installation) {
  const std::string version = "Kubernetes " + installation.kubernetes_version;
  if (!installation.state.resizes) {
    return {"resize", Verdict::kFailed, version + " does not resize pods in place",
            "Upgrade to 1.33 or later. Until then, only the modes initial and auto change pods"};
  }
  if (installation.state.lowers_memory_limits)
    return {"resize", Verdict::kOk, version + " resizes pods in place"};
  return {"resize", Verdict::kWarning,
          version + " resizes pods, but lowers no memory limit in place",
          "Upgrade to 1.34 or later"};
}

Check CheckControls(const Installation& installation, absl::Time now) {
  const char* name = "controls";
  const apis::ClusterState& state = installation.state;
  if (state.paused) {
    return {
        name, Verdict::kWarning,
        state.uninstalling ? "the cluster is prepared for uninstalling" : "the cluster is paused",
        "Run `kubectl snug resume -A` to go on"};
  }
  if (now < state.frozen_until) {
    return {name, Verdict::kWarning,
            "the cluster is frozen until " + (state.frozen_until == absl::InfiniteFuture()
                                                  ? "a time that cannot be read"
                                                  : FormatSeconds(state.frozen_until)),
            "Wait, or run `kubectl snug unfreeze -A`"};
  }
  const auto how_to_lift = [&](const char* annotation) {
    return absl::StrCat("See `kubectl get sizingrecords -A`. To lift the stop: `kubectl -n ",
                        installation.controls.ns, " annotate lease ", installation.controls.name,
                        " ", annotation, "-`");
  };
  if (now < state.shrinking_stopped_until) {
    return {name, Verdict::kWarning,
            "after repeated undos, nothing shrinks until " +
                FormatSeconds(state.shrinking_stopped_until),
            how_to_lift(apis::kStopAnnotation)};
  }
  std::vector<std::string> stops;
  for (const auto& [ns, until] : state.shrinking_stopped_in) {
    if (now < until) stops.push_back(absl::StrCat("in ", ns, " until ", FormatSeconds(until)));
  }
  if (!stops.empty()) {
    return {name, Verdict::kWarning,
            "after repeated undos, nothing shrinks " + absl::StrJoin(stops, ", or "),
            how_to_lift(apis::kNamespaceStopsAnnotation)};
  }
  return {name, Verdict::kOk,
          installation.dry_run ? "Snug runs with --dry-run, and changes no pod"
                               : "the cluster is not paused"};
}

std::optional<Rival> RivalIn(absl::string_view kind, Json object) {
  const Json metadata = object["metadata"];
  const std::string name =
      absl::StrCat(absl::AsciiStrToLower(kind), "/", metadata["name"].Text(),
                   metadata["namespace"] ? " -n " : "", metadata["namespace"].Text());
  for (const Json webhook : object["webhooks"].Items()) {
    if (webhook["name"].Text() == "vpa.k8s.io") return Rival{name, true};
  }
  if (object["status"]["replicas"].Int() + object["status"]["currentNumberScheduled"].Int() == 0)
    return std::nullopt;
  for (const Json container : object["spec"]["template"]["spec"]["containers"].Items()) {
    const auto runs = [&](absl::string_view image) {
      return absl::StrContains(container["image"].Text(), image);
    };
    const auto scales_in_place = [](Json argument) {
      return absl::EndsWith(argument.Text(), "-in-place-scaling") ||
             absl::EndsWith(argument.Text(), "-in-place-scaling=true");
    };
    if (runs("vpa-updater") || runs("vpa-admission-controller") ||
        (runs("zeropod-manager") && absl::c_any_of(container["args"].Items(), scales_in_place)))
      return Rival{name, true};
    // Katalyst's controller does much else, and its VPA may be off.
    if (runs("vpa-recommender") || runs("katalyst-controller")) return Rival{name, false};
  }
  return std::nullopt;
}

Check CheckRivals(const std::vector<Rival>& rivals, const absl::Status& search,
                  const Installation& installation) {
  const char* name = "autoscalers";
  if (rivals.empty() && search.ok()) return {name, Verdict::kOk, "no other is running"};
  if (rivals.empty()) {
    return {
        name, Verdict::kUnknown, "you may not look for others",
        "Ask for permission to list all deployments, daemonsets and mutatingwebhookconfigurations"};
  }
  const std::string finding =
      "also running: " +
      absl::StrJoin(rivals, ", ", [](std::string* out, const Rival& each) { *out += each.name; });
  if (installation.dry_run) return {name, Verdict::kOk, finding};
  if (absl::c_any_of(rivals, std::mem_fn(&Rival::changes_pods))) {
    return {name, Verdict::kFailed, finding,
            "Two autoscalers undo each other's work. Stop the other, or run Snug with --dry-run"};
  }
  return {name, Verdict::kWarning, finding,
          "Both may write the same status. Stop the other, or give Snug's recommender "
          "--recommender-name=snug"};
}

}  // namespace snug::cli
