#include "cli/simulate/simulation_report.h"

#include <limits>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "cli/simulate/wording.h"

namespace snug::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

v1::Quantity Parsed(const char* text) { return ToProto(Quantity::Parse(text).value()); }

// Eight days on one pool of nodes with 4 cores and 16 GiB, and no workload yet.
SimulationReport EmptyReport() {
  SimulationReport report{.mode = "in-place"};
  report.scenario.start = absl::FromUnixSeconds(1'700'006'400);
  report.scenario.steps = int64_t{8} * 288;
  simulation::Pool& pool = report.scenario.pools.emplace_back();
  pool.name = "general";
  (*pool.node.mutable_allocatable())["cpu"] = Parsed("4");
  (*pool.node.mutable_allocatable())["memory"] = Parsed("16Gi");
  for (const SimulatedPolicy& policy : kSimulatedPolicies) {
    (report.*policy.outcome).node_hours = {0};
    (report.*policy.outcome).interval = absl::Hours(96);
  }
  return report;
}

// It fares under `vpa` as it does unchanged.
void AddWorkload(SimulationReport& report, const std::string& name,
                 const simulation::Totals& unchanged, const simulation::Totals& snug) {
  v1::Workload& object = report.scenario.workloads.emplace_back().object;
  object.set_kind("Deployment");
  object.mutable_meta()->set_namespace_("shop");
  object.mutable_meta()->set_name(name);
  for (const SimulatedPolicy& policy : kSimulatedPolicies) {
    simulation::Outcome& outcome = report.*policy.outcome;
    outcome.workloads.push_back({.totals = &outcome == &report.snug ? snug : unchanged,
                                 .timeline = {{.pods = 2}, {.pods = 3}}});
    outcome.totals += outcome.workloads.back().totals;
  }
}

struct Use {
  double core_hours = 0;
  double gib_hours = 0;
  double node_hours = 0;
};

SimulationReport ReportOf(const Use& unchanged = {336, 672, 200},
                          const Use& snug = {168, 504, 160}) {
  SimulationReport report = EmptyReport();
  AddWorkload(report, "web", {unchanged.core_hours, unchanged.gib_hours},
              {snug.core_hours, snug.gib_hours});
  report.unchanged.node_hours = report.vpa.node_hours = {unchanged.node_hours};
  report.snug.node_hours = {snug.node_hours};
  return report;
}

std::string TextOf(const SimulationReport& report, bool wide = false) {
  return SimulationAsText(report, wide, Terminal());
}

Document EmbeddedIn(const std::string& page, const std::string& id) {
  const size_t from = page.find('>', page.find("id=\"" + id + "\"")) + 1;
  return Document::parse(page.substr(from, page.find("</script>", from) - from));
}

TEST(SimulationTextTest, OpensWithTheAnswerInEachDirection) {
  const struct {
    Use unchanged;
    Use snug;
    const char* want;
  } cases[] = {
      {{100, 100, 100}, {59, 70, 80}, "41% less CPU and 30% less memory and used 20% fewer node"},
      {{100, 100, 100},
       {150, 300, 110},
       "50% more CPU and 200% more memory and used 10% more node"},
      {{100, 100, 100}, {0.3, 100.4, 0}, "99.7% less CPU and 0.4% more memory and used 100% fewer"},
      {{100, 0, 100},
       {100.01, 0, 100},
       "the same amount of CPU and the same amount of memory and used the same number of node"},
      {{0, 0, 0},
       {12.5, 0.01, 3},
       "12.5 core-hours of CPU instead of none and <0.1 GiB-hours of memory instead of none and "
       "used 3 node-hours instead of none,"},
  };
  for (const auto& [unchanged, snug, want] : cases) {
    EXPECT_THAT(
        TextOf(ReportOf(unchanged, snug)),
        StartsWith(absl::StrCat("Over the 7 days counted, Snug would have reserved ", want)));
  }
}

TEST(SimulationTextTest, SaysHowLongWasCounted) {
  SimulationReport report = ReportOf();
  report.scenario.steps = 288 + 12;
  EXPECT_THAT(TextOf(report), StartsWith("Over the 1 hour counted,"));
  report.scenario.steps = 100;
  EXPECT_THAT(TextOf(report), StartsWith("Nothing was counted,"));
  const Document period = SimulationAsDocument(report)["period"];
  EXPECT_EQ(period["countedFrom"], period["end"]);
}

TEST(SimulationTextTest, PricesTheNodesAndWhatWasReserved) {
  SimulationReport report = ReportOf();
  EXPECT_THAT(TextOf(report), Not(HasSubstr("$")));
  EXPECT_FALSE(SimulationAsDocument(report)["policies"]["snug"].contains("cost"));

  report.prices = {.cpu = 0.05, .memory = 0.01};
  EXPECT_EQ(SimulationAnswer(report),
            "Over the 7 days counted, Snug would have reserved 50% less CPU and 25% less memory, "
            "used 20% fewer node-hours and saved $14.40, and no workload would have been worse "
            "off.");
  EXPECT_THAT(TextOf(report), ContainsRegex("Cost of the nodes +.72.00 +.72.00 +.57.60\n"));
  const Document snug = SimulationAsDocument(report)["policies"]["snug"];
  EXPECT_EQ(snug["cost"], 57.6);
  EXPECT_EQ(snug["reservedCost"], 13.44);

  report.snug.node_hours = {210};
  EXPECT_THAT(SimulationAnswer(report), HasSubstr("5% more node-hours and cost $3.60 more,"));
  report.snug.node_hours = {200};
  EXPECT_THAT(SimulationAnswer(report), HasSubstr("and cost the same,"));
}

TEST(SimulationReportTest, SaysWhatHeldSnugBackMostOften) {
  SimulationReport report = ReportOf();
  EXPECT_THAT(TextOf(report), Not(HasSubstr("warned")));
  simulation::WorkloadOutcome& web = report.snug.workloads.back();
  web.warnings = {{"NodeFull", 1}, {"OwnLimit", 16}};
  web.warning_messages = {{"NodeFull", "no room"}, {"OwnLimit", "<app> stays"}};
  EXPECT_THAT(TextOf(report), HasSubstr(":\n  shop/Deployment/web: OwnLimit: <app> stays\n"));
  EXPECT_THAT(SimulationAsHtml(report), HasSubstr("OwnLimit: &lt;app&gt; stays"));
  EXPECT_EQ(SimulationAsDocument(
                report)["workloads"][0]["policies"]["snug"]["warningMessages"]["NodeFull"],
            "no room");
}

TEST(SimulationReportTest, NamesWhoIsWorseOffAndWhyWithKillsFirst) {
  SimulationReport report = ReportOf();
  AddWorkload(report, "api", {.pod_hours = 100}, {.pod_hours = 150});
  report.scenario.workloads.back().hpa.emplace();
  AddWorkload(report, "cache", {.oom_kills = 1}, {.oom_kills = 3});
  report.snug.workloads.back().warnings["Undone"] = 2;
  EXPECT_THAT(TextOf(report),
              HasSubstr("2 workloads would have been worse off.\n\n"
                        "Worse off under Snug than unchanged:\n"
                        "  shop/Deployment/cache: 3 OOM kills instead of 1. Snug warned of Undone "
                        "(2 times).\n  shop/Deployment/api: more replicas"));
  const Document worse = SimulationAsDocument(report)["worseOff"];
  EXPECT_EQ(worse["snug"][0].dump(),
            R"({"workload":"shop/Deployment/cache","reasons":[{"reason":"OOMKills",)"
            R"("message":"3 OOM kills instead of 1"}]})");
  EXPECT_EQ(worse["vpa"], Document::array());
  const std::string page = SimulationAsHtml(report);
  EXPECT_THAT(page, HasSubstr(">3 OOM kills instead of 1."));
  EXPECT_LT(page.rfind("href=\"#workload-2\""), page.rfind("href=\"#workload-0\""));
}

TEST(SimulationTextTest, HasRowsForRareHarmsOnlyWhereAPolicyHasThem) {
  SimulationReport report = ReportOf();
  EXPECT_THAT(TextOf(report),
              ContainsRegex("in pool general +200 +200 +160\nOOM kills +0 +0 +0\n"));
  EXPECT_THAT(TextOf(report), Not(HasSubstr("Pending")));
  report.vpa.totals.pending_pod_hours = 0.01;
  EXPECT_THAT(TextOf(report), ContainsRegex("Pending or refused +0 +<0.1 +0\n"));
}

TEST(SimulationTextTest, CountsWhatItLeavesOutUnlessWide) {
  SimulationReport report = EmptyReport();
  for (int i = 1; i <= 12; ++i) {
    AddWorkload(report, absl::StrCat("w", i), {.cpu_core_hours = 168.0 * i}, {});
    report.series_without_container.push_back(absl::StrCat("shop/Job/gone/c", i));
  }
  report.containers_without_series = {"shop/Deployment/w1/proxy"};
  const std::string text = TextOf(report);
  EXPECT_THAT(text, ContainsRegex("MEMORY\nshop/Deployment/w12 +- +12/0 +0/0 +-100% +0%\n"));
  EXPECT_THAT(text, ContainsRegex("Deployment/w3 [^\n]*\nand 2 more; -o wide lists all\n"));
  EXPECT_THAT(text, HasSubstr("gone/c10\n  and 2 more; -o wide lists all\n"));
  EXPECT_THAT(text, HasSubstr("\n  shop/Deployment/w1/proxy\n"));
  for (const std::string& whole :
       {TextOf(report, true), SimulationAsHtml(report), ToJson(SimulationAsDocument(report))}) {
    EXPECT_THAT(whole, HasSubstr("gone/c12"));
    EXPECT_THAT(whole, HasSubstr("Deployment/w2"));
    EXPECT_THAT(whole, Not(HasSubstr("lists all")));
  }
}

TEST(SimulationTextTest, NamesWorkloadsWhoseLimitMayHaveHiddenDemand) {
  SimulationReport report = ReportOf();
  AddWorkload(report, "capped", {.hours_at_memory_limit = 2}, {.hours_at_cpu_limit = 2});
  EXPECT_THAT(TextOf(report),
              ContainsRegex("their memory limit[^\n]*\n +shop/Deployment/capped\n$"));
  EXPECT_THAT(TextOf(report), Not(HasSubstr("their CPU limit")));
  AddWorkload(report, "killed", {.oom_kills = 1}, {});
  EXPECT_THAT(TextOf(report), HasSubstr("/capped\n    shop/Deployment/killed\n"));
}

TEST(SimulationDocumentTest, HasTheFixedNumbersEvenForNoWorkloads) {
  SimulationReport report = EmptyReport();
  report.snug.totals.pod_hours = std::numeric_limits<double>::quiet_NaN();
  const Document document = Document::parse(ToJson(SimulationAsDocument(report)));
  for (const char* policy : {"unchanged", "vpa", "snug"}) {
    for (const char* field : {"cpuCoreHours", "memoryGibHours", "podHours", "nodeHours", "oomKills",
                              "evictions", "resizes", "throttledShare"})
      EXPECT_TRUE(document.at("policies").at(policy).at(field).is_number()) << policy << field;
  }
  EXPECT_EQ(document["period"]["countedFrom"], "2023-11-16T00:00:00Z");
  EXPECT_EQ(document["workloads"], Document::array());
}

TEST(SimulationDocumentTest, DescribesEachWorkload) {
  SimulationReport report = ReportOf();
  AddWorkload(report, "api", {}, {});
  v1::SizingPolicy& vpa = report.scenario.vpas.emplace_back();
  vpa.mutable_meta()->set_namespace_("shop");
  vpa.mutable_target()->set_kind("Deployment");
  vpa.mutable_target()->set_name("web");
  vpa.set_mode(v1::UPDATE_MODE_RECREATE);
  simulation::WorkloadOutcome& web = report.snug.workloads.front();
  for (const char* cpu : {"250m", "1", "250m"})
    (*web.final_pods.emplace_back()["app"].mutable_requests())["cpu"] = Parsed(cpu);
  web.timeline[1] = {.cpu = {.demand = 1.0 / 3}, .memory = {.request = kGibibyte}, .pods = 4};

  const Document document = SimulationAsDocument(report);
  const Document& workload = document["workloads"][0];
  EXPECT_EQ(workload["updateMode"], "Recreate");
  EXPECT_TRUE(document["workloads"][1]["updateMode"].is_null());
  EXPECT_EQ(workload["policies"]["snug"]["finalPods"][1].dump(),
            R"({"count":2,"containers":{"app":{"requests":{"cpu":"250m"},"limits":{}}}})");
  EXPECT_EQ(workload["timelines"]["snug"].dump(),
            R"({"cpuDemand":[0,0.333],"memoryRequestMib":[0,1024],"pods":[2,4]})");
  EXPECT_EQ(document["cluster"]["timelines"]["snug"]["pods"].dump(), "[4,7]");
}

TEST(SimulationPageTest, EmbedsAColumnOnceAndAConstantAsOneNumber) {
  SimulationReport report = ReportOf();
  report.snug.workloads.front().timeline = {{.pods = 5}, {.pods = 5}};
  EXPECT_EQ(EmbeddedIn(SimulationAsHtml(report), "workload-0-data")["timelines"].dump(),
            R"({"unchanged":{"pods":[2,3]},"vpa":{"pods":"unchanged"},"snug":{"pods":5}})");
}

TEST(SimulationPageTest, LoadsNothing) {
  const std::string page = SimulationAsHtml(ReportOf());
  EXPECT_THAT(page, HasSubstr("content=\"default-src 'none';"));
  EXPECT_THAT(page, Not(ContainsRegex(R"(://|src=|href="[^#]|url\(|@import|<link|\{\{)")));
}

TEST(SimulationReportTest, KeepsUsersTextAsText) {
  const std::string odd = "</script><!--<img>\x1b[2J{{data}}\xff";
  SimulationReport report = ReportOf();
  AddWorkload(report, odd, {.cpu_core_hours = 9, .hours_at_cpu_limit = 1}, {.oom_kills = 1});
  report.snug.workloads.back().warnings[odd] = 1;
  report.snug.workloads.back().final_pods = {{{odd, {}}}};
  report.notes = report.series_without_container = report.containers_without_series = {odd};
  report.mode = report.scenario.pools.front().name = odd;
  report.prices = {.cpu = 1, .currency = odd};

  EXPECT_THAT(TextOf(report), Not(HasSubstr("\x1b")));
  EXPECT_TRUE(Document::accept(ToJson(SimulationAsDocument(report))));
  const std::string page = SimulationAsHtml(report);
  EXPECT_THAT(page, Not(ContainsRegex("<!--|<img|\x1b")));
  EXPECT_THAT(page, HasSubstr("&lt;/script&gt;&lt;!--&lt;img&gt; [2J{{data}}"));
  EXPECT_THAT(EmbeddedIn(page, "workload-1-data")["name"].get<std::string>(),
              HasSubstr("/</script><!--<img>"));
}

TEST(SimulationReportTest, GivesTheSameBytesTwice) {
  const auto everything = [] {
    SimulationReport report = ReportOf();
    v1::Requirements& sizes = report.snug.workloads.front().final_pods.emplace_back()["app"];
    // Each protobuf map has an order of its own.
    for (const char* name : {"cpu", "memory", "ephemeral-storage", "a/b", "c/d", "e/f"})
      (*sizes.mutable_requests())[name] = Parsed("1");
    return TextOf(report) + ToJson(SimulationAsDocument(report)) + SimulationAsHtml(report);
  };
  EXPECT_EQ(everything(), everything());
}

}  // namespace
}  // namespace snug::cli
