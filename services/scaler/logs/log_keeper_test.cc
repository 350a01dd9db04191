#include "services/scaler/logs/log_keeper.h"

#include <absl/strings/substitute.h>

#include "libs/apis/pod.h"
#include "libs/runtime/testing/reconciler_fixture.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LogKeeperTest : public ReconcilerFixture {
 protected:
  LogKeeperTest() {
    v1::Workload workload;
    workload.set_kind("StatefulSet");
    workload.set_group("apps");
    workload.mutable_meta()->set_namespace_(FakeApiServer::kNamespace);
    workload.mutable_meta()->set_name("web");
    workload.mutable_meta()->set_uid("1");
    listing.Put(workloads::kStatefulSet.Id(), workload);
    AddVpa("InPlace");
    AddPod("web-0", "2/1Gi");
    Settle();
  }

  // The scaler asks for a size, and the node has no room for it.
  void Defer(const std::string& message, const std::string& name = "web-0") {
    const v1::Pod pod = Must(apis::PodFromJson(api.Get(apis::kPod, name).root()));
    keeper.NoteChange(pod, "Advised", message);
    api.Edit(apis::kPod, name,
             absl::Substitute(R"({"metadata": {"generation": $0}, "status": {"conditions": [
                 {"type": "PodResizePending", "status": "True", "reason": "Deferred",
                  "lastTransitionTime": "$1"}]}})",
                              pod.meta().generation() + 1, FormatSeconds(clock.Now())));
  }
  void Land(const std::string& name = "web-0") {
    api.Edit(apis::kPod, name, R"({"status": {"conditions": []}})");
  }

  std::vector<std::string> ResultsAfter(absl::Duration span) {
    RunFor(span);
    std::vector<std::string> results;
    const JsonDocument log = api.Get(apis::kSizingLog, "statefulset-web");
    for (const Json change : log["spec"]["changes"].Items())
      results.push_back(change["result"].String());
    return results;
  }

  cluster_state::ClusterView view{source, clock, [] { return apis::ClusterState(); },
                                  settings::Defaults()};
  scaler::LogKeeper keeper{environment, view};
};

TEST_F(LogKeeperTest, ADeferredResizeIsFollowedUntilItLandsAndCostsNoWriteMeanwhile) {
  Defer("to 2");
  EXPECT_THAT(ResultsAfter(absl::Minutes(2)), ElementsAre("Deferred"));
  api.TakeWrites();
  EXPECT_THAT(ResultsAfter(absl::Hours(24)), ElementsAre("Deferred"));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  Land();
  EXPECT_THAT(ResultsAfter(absl::Minutes(2)), ElementsAre("InForce"));
}

TEST_F(LogKeeperTest, AResizeThatLandsWhileItsEntryWaitsToBeWrittenIsFollowedToo) {
  Defer("to 2");
  EXPECT_THAT(ResultsAfter(absl::Seconds(5)), ElementsAre("Deferred"));
  Defer("to 3");
  RunFor(absl::Seconds(5));
  Land();
  EXPECT_THAT(ResultsAfter(absl::Minutes(3)), ElementsAre("Superseded", "InForce"));
}

TEST_F(LogKeeperTest, AChangeStaysDeferredWhileAPodThatItDoesNotNameWaits) {
  for (const char* name : {"web-1", "web-2", "web-3"}) AddPod(name, "2/1Gi");
  for (const char* name : {"web-0", "web-1", "web-2", "web-3"}) Defer("to 2", name);
  EXPECT_THAT(ResultsAfter(absl::Minutes(2)), ElementsAre("Deferred"));
  for (const char* name : {"web-0", "web-1", "web-2"}) Land(name);
  EXPECT_THAT(ResultsAfter(absl::Minutes(3)), ElementsAre("Deferred"));
  Land("web-3");
  EXPECT_THAT(ResultsAfter(absl::Minutes(3)), ElementsAre("InForce"));
}

TEST_F(LogKeeperTest, ANamesakeDoesNotPutItsPredecessorsResizeInForce) {
  Defer("to 2");
  RunFor(absl::Minutes(2));
  api.Remove(apis::kPod, "web-0");
  AddPod("web-0", "2/1Gi");
  EXPECT_THAT(ResultsAfter(absl::Minutes(2)), ElementsAre("PodGone"));
}

}  // namespace
}  // namespace snug::test
