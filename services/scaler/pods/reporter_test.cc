#include "services/scaler/pods/reporter.h"

#include "libs/runtime/testing/fake_budget.h"
#include "libs/runtime/testing/reconciler_fixture.h"

namespace snug::test {
namespace {

using planner::Reason;
using testing::StartsWith;

class ReporterTest : public ReconcilerFixture {
 protected:
  // What the log gets for a plan that wanted 4 CPUs, which a quota cut.
  std::string Logged(const v1::Pod& pod, const v1::Pod& planned) {
    planner::Decision decision;
    decision.pod = planned;
    decision.resizes = true;
    decision.reason = Reason::kAdvised;
    decision.remarks = {{Reason::kAdvised, "app", "from cpu 1 to cpu 4"},
                        {Reason::kResourceQuota, "app", "cpu is bound to 2"}};
    std::string logged;
    const scaler::Context context{
        environment,
        budget,
        view,
        usage,
        view.settings(),
        [](absl::string_view, const v1::ObjectMeta&, absl::string_view, const std::string&) {},
        [&](const v1::Pod&, absl::string_view, const std::string& message) { logged = message; }};
    scaler::Reporter(context).Change(pod, decision, {});
    return logged;
  }

  FakeBudget budget;
  cluster_state::ClusterView view{source, clock, [] { return apis::ClusterState(); },
                                  settings::Defaults()};
  scaler::RecentUsage usage;
};

TEST_F(ReporterTest, TheLogLeadsWithTheSizeThatWasSet) {
  EXPECT_THAT(Logged(RunningPod("1/-"), RunningPod("2/-")),
              StartsWith("app: from cpu 1, memory none to cpu 2, memory none. The steps: "));
  v1::Pod pod = RunningPod("-/-");
  v1::Pod planned = pod;
  *pod.mutable_pod_resources() = Sizes("1/-");
  *planned.mutable_pod_resources() = Sizes("2/-");
  EXPECT_THAT(Logged(pod, planned),
              StartsWith("(pod): from cpu 1, memory none to cpu 2, memory none. The steps: "));
}

}  // namespace
}  // namespace snug::test
