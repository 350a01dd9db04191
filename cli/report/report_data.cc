#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "cli/replay/csv.h"
#include "cli/report/report_formats.h"

namespace snug::cli {
namespace {

double Cores(const Amounts& amounts) { return (std::round(amounts.cores * 1000) / 1000) + 0.0; }
double Cents(double money) { return (std::round(money * 100) / 100) + 0.0; }

Document DocumentOf(const std::optional<Amounts>& amounts) {
  constexpr double kMostBytes = 9e18;
  if (!amounts) return nullptr;
  return {{"cores", Cores(*amounts)},
          {"bytes", std::llround(std::clamp(amounts->bytes, -kMostBytes, kMostBytes))}};
}

Document TextOrNull(const std::string& text) { return text.empty() ? Document() : Document(text); }

Document DocumentOf(const Sizes& sizes, Document document = Document::object()) {
  document["requested"] = DocumentOf(sizes.requested);
  document["limits"] = DocumentOf(sizes.limits);
  for (Document& limit : document["limits"]) {
    if (limit == 0) limit = nullptr;
  }
  document["used"] = DocumentOf(sizes.used);
  document["peak"] = DocumentOf(sizes.peak);
  document["advised"] = DocumentOf(sizes.advised);
  document["otherAdvice"] = DocumentOf(sizes.other);
  return document;
}

Document DocumentOf(const Totals& totals, const Prices& prices,
                    Document document = Document::object()) {
  document["pods"] = totals.pods;
  document["requested"] = DocumentOf(totals.requested);
  document["used"] = DocumentOf(totals.used);
  document["advised"] = DocumentOf(totals.advised);
  document["freed"] = DocumentOf(totals.freed);
  document["lacking"] = DocumentOf(totals.lacking);
  document["heldByHPA"] = DocumentOf(totals.held_by_hpa);
  document["growth"] = DocumentOf(totals.growth);
  document["held"] = Document::array();
  for (const auto& [reason, amounts] : totals.held) {
    Document entry = {{"reason", reason}};
    entry.update(DocumentOf(amounts));
    entry["release"] = StepToRelease(reason);
    document["held"].push_back(std::move(entry));
  }
  document["starvedPods"] = totals.starved_pods;
  document["realised"] = DocumentOf(totals.realised);
  document["realisedLast30Days"] = {{"coreHours", totals.realised_hours.cores},
                                    {"gibHours", totals.realised_hours.bytes / kGibibyte}};
  if (!prices.AreGiven()) return document;
  document["realisedPerMonth"] = Cents(prices.PerMonth(totals.realised));
  document["realisedLast30Days"]["money"] = Cents(prices.OfHours(totals.realised_hours));
  document["costPerMonth"] = Cents(prices.PerMonth(totals.requested));
  document["savedPerMonth"] = Cents(prices.SavedPerMonth(totals));
  document["heldByHPAPerMonth"] = Cents(prices.PerMonth(totals.held_by_hpa));
  return document;
}

Document DocumentOf(const WorkloadRow& row, const Prices& prices) {
  Document containers = Document::array();
  for (const auto& [name, sizes] : row.containers)
    containers.push_back(DocumentOf(sizes, {{"name", name}}));
  Document holds = Document::array();
  for (const Hold& hold : row.holds)
    holds.push_back({{"reason", hold.reason}, {"message", hold.detail}});
  Document starved = Document::array();
  for (const auto& [pod, cause] : row.starved)
    starved.push_back({{"pod", pod}, {"reason", cause.reason}, {"message", cause.detail}});
  return {{"namespace", row.ns},
          {"kind", row.workload.kind},
          {"name", row.workload.name},
          {"autoscaler", TextOrNull(row.autoscaler)},
          {"mode", TextOrNull(row.mode)},
          {"adviceFrom", TextOrNull(row.advice_source)},
          {"otherAdviceFrom", TextOrNull(row.other_source)},
          {"historyHours", row.history_hours ? Document(*row.history_hours) : Document()},
          {"thin", row.thin},
          {"perPod", DocumentOf(row.per_pod)},
          {"containers", containers},
          {"total", DocumentOf(row.totals, prices)},
          {"heldBy", holds},
          {"starved", starved},
          {"group", TextOrNull(row.group)}};
}

Document DocumentOf(const savings::NodePool& pool, const Prices& prices) {
  Document blockers = Document::array();
  for (const auto& [node, pod, why] : pool.blockers)
    blockers.push_back({{"node", node}, {"namespace", pod.ns}, {"pod", pod.name}, {"why", why}});
  Document document = {{"requested", DocumentOf(Amounts::Of(pool.requested))},
                       {"binding", pool.binding},
                       {"couldGo", pool.spare},
                       {"blocked", pool.blocked},
                       {"blockers", blockers}};
  if (prices.AreGiven())
    document["couldGoPerMonth"] = Cents(prices.PerMonth(Amounts::Of(pool.spare_allocatable)));
  return document;
}

// A spreadsheet would run "=1+1", and would read "007", "1e5", "mar-1" or "true" as something else.
std::string CsvText(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  const std::string word = lower.substr(0, lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  const absl::string_view months =
      " january february march april may june july august september october november december";
  const bool date = word.size() >= 3 && word != lower &&
                    months.find(" " + word) != absl::string_view::npos &&
                    lower.find_first_not_of("0123456789-. ", word.size()) == std::string::npos;
  const bool is_plain =
      text.empty() || (!word.empty() && !date && lower != "true" && lower != "false");
  return CsvField(is_plain ? text : "'" + text);
}

// The names of the columns, and their values in one row.
std::vector<std::pair<std::string, std::string>> CsvColumns(const WorkloadRow& row,
                                                            const Prices& prices) {
  const Totals& totals = row.totals;
  std::vector<std::pair<std::string, std::string>> columns = {{"namespace", CsvText(row.ns)},
                                                              {"kind", CsvText(row.workload.kind)},
                                                              {"name", CsvText(row.workload.name)},
                                                              {"mode", row.mode},
                                                              {"pods", absl::StrCat(totals.pods)}};
  const auto add = [&](const std::string& name, const std::optional<Amounts>& amounts) {
    columns.emplace_back(name + "_cores", amounts ? absl::StrFormat("%.3f", amounts->cores) : "");
    columns.emplace_back(name + "_bytes", amounts ? absl::StrFormat("%.0f", amounts->bytes) : "");
  };
  const auto pods = static_cast<double>(totals.pods);
  const std::optional<Amounts>& other = row.per_pod.other;
  add("requested", totals.requested);
  add("used", totals.used);
  add("advised", row.per_pod.advised ? std::optional(totals.advised) : std::nullopt);
  add("other_advice",
      other ? std::optional(Amounts{other->cores * pods, other->bytes * pods}) : std::nullopt);
  add("freed", totals.freed);
  add("lacking", totals.lacking);
  add("held_by_hpa", totals.held_by_hpa);
  if (prices.AreGiven()) {
    columns.emplace_back("cost_per_month",
                         absl::StrFormat("%.2f", prices.PerMonth(totals.requested)));
    columns.emplace_back("saved_per_month",
                         absl::StrFormat("%.2f", Cents(prices.SavedPerMonth(totals))));
  }
  columns.emplace_back("history_hours", row.history_hours ? absl::StrCat(*row.history_hours) : "");
  columns.emplace_back("advice_from", CsvText(row.advice_source));
  columns.emplace_back("held_by", CsvText(row.Reasons()));
  add("growth", totals.growth);
  add("realised", totals.realised);
  add("pod_limit", row.per_pod.limits);
  columns.emplace_back("realised_core_hours", absl::StrFormat("%.3f", totals.realised_hours.cores));
  columns.emplace_back("realised_gib_hours",
                       absl::StrFormat("%.3f", totals.realised_hours.bytes / kGibibyte));
  columns.emplace_back("starved_pods", absl::StrCat(totals.starved_pods));
  columns.emplace_back("group", CsvText(row.group));
  return columns;
}

}  // namespace

Document ReportAsDocument(const Report& report) {
  Document workloads = Document::array();
  for (const WorkloadRow& row : report.workloads)
    workloads.push_back(DocumentOf(row, report.prices));
  Document namespaces = Document::array();
  for (const auto& [ns, totals] : report.namespaces)
    namespaces.push_back(DocumentOf(totals, report.prices, {{"name", ns}}));
  Document groups = Document::array();
  for (const auto& [value, totals] : report.groups)
    groups.push_back(DocumentOf(totals, report.prices, {{"name", TextOrNull(value)}}));
  Document pools = Document::array();
  for (const auto& [now, after] : report.pools) {
    pools.push_back({{"name", now.name},
                     {"nodes", now.nodes},
                     {"allocatable", DocumentOf(Amounts::Of(now.allocatable))},
                     {"now", DocumentOf(now, report.prices)},
                     {"afterSizing", DocumentOf(after, report.prices)}});
  }
  return {{"time", FormatSeconds(report.made)},
          {"workloads", std::move(workloads)},
          {"namespaces", std::move(namespaces)},
          {"groups", std::move(groups)},
          {"nodePools", std::move(pools)},
          {"total", DocumentOf(report.total, report.prices)},
          {"notes", report.notes}};
}

std::string ReportAsCsv(const Report& report) {
  const auto line = [&](const WorkloadRow& row, bool names) {
    return absl::StrJoin(CsvColumns(row, report.prices), ",",
                         [&](std::string* out, const auto& column) {
                           *out += names ? column.first : column.second;
                         }) +
           "\n";
  };
  std::string text = line(WorkloadRow(), /*names=*/true);
  for (const WorkloadRow& row : report.workloads) text += line(row, /*names=*/false);
  return text;
}

}  // namespace snug::cli
