// The same manifests and demand go to the sandbox and to the simulation, which must end alike.
// Where they differ, the sandbox is right.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "cli/simulate/test_input.h"
#include "integration-tests/shared_load.h"
#include "libs/apis/pod.h"
#include "libs/telemetry/log.h"
#include "libs/testing/builders.h"
#include "simulation/simulate.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr double kTolerance = 0.1;
// Snug shrinks nothing on the first day. In the sandbox, a day takes 24 s.
constexpr absl::Duration kSimulatedTime = absl::Hours(48);

// A Deployment with its VPA, under steady demand.
struct App {
  std::string name;
  int replicas = 1;
  std::string sizes;
  // The CPU of all its pods together, and the memory of each.
  std::string demand;
  std::string mode = "InPlace";
  // With this target, it has an HPA on CPU utilisation.
  int hpa_percent = 0;

  int64_t Demand(Resource resource) const {
    return ToAmount(resource, FindOrZero(FromProto(Amounts(demand)), NameOf(resource)));
  }
  std::string Usage(int64_t millicores) const {
    return absl::StrCat(millicores, "m/", Demand(Resource::kMemory));
  }
};

std::string Document(const std::string& manifest) { return "---\n" + manifest + "\n"; }

std::string ManifestsOf(const std::vector<App>& apps) {
  std::string text;
  for (const App& app : apps) {
    // An HPA's new pod brings no demand of its own: it gets a share of the SharedLoad.
    const int64_t millicores = app.hpa_percent > 0 ? 0 : app.Demand(Resource::kCpu) / app.replicas;
    const Deployment deployment{.name = app.name,
                                .replicas = app.replicas,
                                .sizes = app.sizes,
                                .usage = app.Usage(millicores)};
    if (app.hpa_percent > 0)
      text += Document(Hpa{.name = app.name, .percent = app.hpa_percent}.Manifest());
    text += Document(Vpa{.name = app.name, .mode = app.mode}.Manifest());
    text += Document(deployment.Manifest());
  }
  return text;
}

int64_t RequestOf(const v1::Requirements& sizes, Resource resource) {
  return ToAmount(resource, SizeOf(sizes, resource).request.value_or(Quantity()));
}

int64_t LimitOf(const v1::Requirements& sizes, Resource resource) {
  return ToAmount(resource, SizeOf(sizes, resource).limit.value_or(Quantity()));
}

// How an app has ended.
struct Result {
  // The sizes in force, for each pod.
  std::vector<v1::Requirements> pods;
  int64_t kills = 0;

  // In order, as the two sides do not name their pods alike.
  std::vector<int64_t> Sorted(decltype(RequestOf) read, Resource resource) const {
    std::vector<int64_t> amounts;
    amounts.reserve(pods.size());
    for (const v1::Requirements& sizes : pods) amounts.push_back(read(sizes, resource));
    std::ranges::sort(amounts);
    return amounts;
  }
  std::vector<int64_t> Requests(Resource resource) const { return Sorted(RequestOf, resource); }
  std::vector<int64_t> Limits(Resource resource) const { return Sorted(LimitOf, resource); }

  friend std::ostream& operator<<(std::ostream& out, const Result& result) {
    out << result.kills << " kills";
    for (const v1::Requirements& sizes : result.pods) out << ", " << Show(sizes);
    return out;
  }
};

// By the app's name.
using Results = std::map<std::string, Result>;

bool IsNear(int64_t simulated, int64_t real) {
  return static_cast<double>(std::abs(simulated - real)) <= kTolerance * static_cast<double>(real);
}

MATCHER(IsNearItsPeer, "is within 10%") { return IsNear(std::get<0>(arg), std::get<1>(arg)); }

void ExpectAgreement(const Result& simulated, const Result& real) {
  EXPECT_PRED2(IsNear, simulated.kills, real.kills);
  // With so few pods, 10% is less than one.
  ASSERT_EQ(simulated.pods.size(), real.pods.size());
  for (const Resource resource : kResources) {
    EXPECT_THAT(simulated.Requests(resource),
                testing::Pointwise(IsNearItsPeer(), real.Requests(resource)));
    EXPECT_THAT(simulated.Limits(resource),
                testing::Pointwise(IsNearItsPeer(), real.Limits(resource)));
  }
}

// With the given Node and no other.
simulation::Scenario ScenarioOf(const std::vector<App>& apps, const std::string& node) {
  // In any other mode, an app whose VPA is Off would be enrolled and resized.
  simulation::Scenario scenario =
      Must(ReportOf(ManifestsOf(apps) + Document(node), "recommend")).scenario;
  scenario.start = kNow;
  scenario.steps = kSimulatedTime / scenario.step;
  scenario.warm_up = absl::ZeroDuration();
  scenario.pools.at(0).min_nodes = scenario.pools.at(0).max_nodes = 1;
  for (simulation::Workload& workload : scenario.workloads) {
    const App& app = *std::ranges::find(apps, workload.object.meta().name(), &App::name);
    const auto steady = [&](Resource resource, double unit) {
      return std::vector(static_cast<size_t>(scenario.steps),
                         static_cast<double>(app.Demand(resource)) / unit);
    };
    workload.demand["app"] = {.cores = steady(Resource::kCpu, 1000),
                              .bytes = steady(Resource::kMemory, 1)};
  }
  return scenario;
}

Results Simulated(const simulation::Scenario& scenario) {
  log::Configure("simulation", log::Level::kError, log::Format::kText);
  const simulation::Outcome outcome = Simulate(scenario, simulation::Policy::kSnug);
  Results results;
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    Result& result = results[scenario.workloads[i].object.meta().name()];
    result.kills = outcome.workloads[i].totals.oom_kills;
    for (const auto& pod : outcome.workloads[i].final_pods) result.pods.push_back(pod.at("app"));
  }
  return results;
}

// One node of 16 CPUs and 64Gi. No wait looks at the simulation, so the sandbox cannot pass by
// merely going through the simulation's result on its way to another.
class SimulationTest : public ClusterTest {
 protected:
  SimulationTest()
      : ClusterTest(
            {.nodes = 1, .time_scale = 3600, .flags = {{"recommender", {"--model=snug"}}}}) {}

  void TearDown() override {
    ClusterTest::TearDown();
    Kubectl({"delete", "hpa,vpa,deployments", "--all"});
    ASSERT_EVENTUALLY(Get("/api/v1", "pods")["items"].Items().size(), 0);
  }

  std::vector<v1::Pod> PodsOf(const App& app) const {
    std::vector<v1::Pod> pods;
    const JsonDocument list = Get("/api/v1", "pods?labelSelector=app%3D" + app.name);
    for (const Json pod : list["items"].Items()) pods.push_back(Must(apis::PodFromJson(pod)));
    return pods;
  }

  Result InSandbox(const App& app) const {
    Result result;
    for (const v1::Pod& pod : PodsOf(app)) {
      result.pods.push_back(pod.containers(0).in_force());
      // Nothing but a kill restarts these containers.
      result.kills += pod.containers(0).restart_count();
    }
    return result;
  }

  // What is still to come before every pod runs with advice that has a day of history behind it.
  std::string Unsettled(const App& app, const std::vector<Resource>& advised) const {
    const JsonDocument vpa =
        Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/" + app.name);
    const std::string target = Target(app.name);
    if (target == "none" || absl::StartsWith(ConditionOf(vpa, "LowConfidence"), "True"))
      return "a day of history";
    // After a kill, memory is learned late, and its first hour gives advice with 30% to spare.
    const v1::Requirements advice = test::Sizes(target);
    if (RequestOf(advice, Resource::kMemory) > app.Demand(Resource::kMemory) * 5 / 4)
      return "advice from more than an hour of memory use";
    for (const v1::Pod& pod : PodsOf(app)) {
      if (!pod.ready()) return "a ready pod";
      const v1::Requirements& sizes = pod.containers(0).in_force();
      for (const Resource resource : advised) {
        if (RequestOf(sizes, resource) != RequestOf(advice, resource))
          return absl::StrCat("a resize from ", Show(sizes), " to ", target);
      }
    }
    return "";
  }

  int64_t MemoryRequested(const std::vector<App>& apps) const {
    int64_t bytes = 0;
    for (const App& app : apps)
      bytes += absl::c_accumulate(InSandbox(app).Requests(Resource::kMemory), int64_t{0});
    return bytes;
  }

  void ExpectSimulationToAgree(const std::vector<App>& apps) const {
    Results real;
    for (const App& app : apps) real[app.name] = InSandbox(app);
    const std::string node = cluster.Get("/api/v1/nodes/simulated-0").root().Dump();
    const Results simulated = Simulated(ScenarioOf(apps, node));
    for (const auto& [name, result] : real) {
      SCOPED_TRACE(name);
      std::cout << name << " in the sandbox:    " << result << '\n'
                << name << " in the simulation: " << simulated.at(name) << '\n';
      ExpectAgreement(simulated.at(name), result);
    }
  }
};

// Only one number of replicas is within the HPA's tolerance, so the way there does not matter.
TEST_F(SimulationTest, AgreesUnderAnHpa) {
  const App web{.name = "web",
                .replicas = 3,
                .sizes = "500m/2Gi 2/3Gi",
                .demand = "1440m/400Mi",
                .hpa_percent = 50};
  Apply(ManifestsOf({web}));
  SharedLoad load(cluster, ns, web.name, web.Demand(Resource::kMemory));
  ASSERT_EVENTUALLY(load.PodsAtRestUnder(web.Demand(Resource::kCpu)), testing::Gt(0));
  ASSERT_EVENTUALLY(Unsettled(web, {Resource::kMemory}), IsEmpty());
  ExpectSimulationToAgree({web});

  const Result real = InSandbox(web);
  const v1::Requirements first = test::Sizes(web.sizes);
  EXPECT_GT(real.pods.size(), web.replicas);
  EXPECT_THAT(real.Requests(Resource::kCpu), Each(RequestOf(first, Resource::kCpu)));
  EXPECT_THAT(real.Requests(Resource::kMemory),
              Each(testing::Lt(RequestOf(first, Resource::kMemory) / 2)));
}

// The hungry pod takes what is free, and then what the idle one gives up. That is still too little.
TEST_F(SimulationTest, AgreesOnAFullNode) {
  const App filler{.name = "filler", .sizes = "1/58Gi", .demand = "500m/40Gi", .mode = "Off"};
  const App idle{.name = "idle", .sizes = "2/4Gi", .demand = "200m/1Gi"};
  const App hungry{.name = "hungry", .sizes = "500m/1Gi 4/12Gi", .demand = "1500m/8Gi"};
  const std::vector apps{filler, idle, hungry};
  // Or the hungry pod might take its room first.
  Apply(ManifestsOf({filler, idle}));
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre(filler.sizes, idle.sizes));
  Apply(ManifestsOf({hungry}));
  ASSERT_EVENTUALLY(Unsettled(idle, {Resource::kCpu, Resource::kMemory}), IsEmpty());
  ASSERT_EVENTUALLY(Unsettled(hungry, {Resource::kCpu}), IsEmpty());
  // Snug makes no resize for a gain of under 2%.
  constexpr int64_t kMebibyte = 1 << 20;
  ASSERT_EVENTUALLY(MemoryRequested(apps) / kMebibyte, testing::Gt((64 * 1024) - 128));
  ExpectSimulationToAgree(apps);

  EXPECT_THAT(InSandbox(hungry).Requests(Resource::kMemory),
              Each(testing::Lt(hungry.Demand(Resource::kMemory))));
  ASSERT_EVENTUALLY(Events("NodeFull"), Contains(HasSubstr("memory")));
}

// Each kill doubles the limit, and no demand is near a limit on that way. The sandbox gives each
// run 3 s, by when Snug has long answered.
TEST_F(SimulationTest, AgreesOnKills) {
  const std::string sizes = "100m/128Mi 1/256Mi";
  const std::vector<App> apps = {
      {.name = "once", .replicas = 2, .sizes = sizes, .demand = "400m/384Mi"},
      {.name = "twice", .sizes = sizes, .demand = "200m/768Mi"},
      {.name = "thrice", .sizes = sizes, .demand = "200m/1536Mi"}};
  Apply(ManifestsOf(apps));
  for (const App& app : apps)
    ASSERT_EVENTUALLY(Unsettled(app, {Resource::kCpu, Resource::kMemory}), IsEmpty());
  ExpectSimulationToAgree(apps);

  for (const App& app : apps) {
    const Result real = InSandbox(app);
    EXPECT_GE(real.kills, app.replicas) << app.name;
    EXPECT_THAT(real.Limits(Resource::kMemory), Each(testing::Gt(app.Demand(Resource::kMemory))));
  }
}

}  // namespace
}  // namespace snug::test
