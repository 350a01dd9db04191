#include "services/scaler/pods/load_peaks.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

class LoadPeaksTest : public testing::Test {
 protected:
  // Returns whether the workload's pods are to be planned again.
  bool Sample(std::optional<int64_t> millicores, absl::Duration after = absl::Minutes(1)) {
    load_.reset();
    if (millicores) load_ = {{"app", {*millicores, *millicores}}};
    now_ += after;
    return !peaks.Update("shop", now_).empty();
  }
  int64_t Peak() {
    const auto peak = peaks.PeakOf("shop", workloads::Ref(workloads::kDeployment, "web"), now_);
    return peak ? peak->at("app").total_millicores : -1;
  }

  void Rise() { peaks.NoteRise("shop", workloads::Ref(workloads::kDeployment, "web"), now_); }
  // The peak after so many hours of that load.
  int64_t PeakAfter(int hours, int64_t millicores) {
    for (int hour = 0; hour < hours; ++hour) {
      Sample(millicores, absl::Hours(1));
      Peak();
    }
    return Peak();
  }

  scaler::LoadPeaks peaks{[this](const auto&, const auto&) { return load_; }, absl::Hours(1)};

 private:
  std::optional<CpuLoad> load_;
  absl::Time now_ = kNow;
};

TEST_F(LoadPeaksTest, RisesAtOnceAndFallsAfterTheWindow) {
  EXPECT_EQ(Peak(), -1);
  EXPECT_TRUE(Sample(100));
  EXPECT_FALSE(Sample(102));
  EXPECT_TRUE(Sample(500));
  EXPECT_FALSE(Sample(100, absl::Minutes(45)));
  EXPECT_EQ(Peak(), 500);
  EXPECT_TRUE(Sample(100, absl::Minutes(16)));
  EXPECT_EQ(Peak(), 100);
  EXPECT_TRUE(Sample(std::nullopt));
  EXPECT_EQ(Peak(), -1);
}

TEST_F(LoadPeaksTest, TheSecondSurgeInADayLastsForADay) {
  PeakAfter(2, 100);
  for (const int64_t millicores : {500, 190, 190}) {
    Sample(millicores);
    Rise();
    EXPECT_EQ(PeakAfter(2, 100), 100);
  }
  Sample(400);
  Rise();
  EXPECT_EQ(PeakAfter(23, 100), 400);
  EXPECT_EQ(PeakAfter(1, 100), 100);
}

TEST_F(LoadPeaksTest, SixteenRisesInADayEndTheFallsForADay) {
  PeakAfter(2, 100);
  for (int64_t rise = 1; rise <= 16; ++rise) {
    Sample(100 + (10 * rise));
    Rise();
  }
  EXPECT_EQ(PeakAfter(23, 100), 260);
  EXPECT_EQ(PeakAfter(1, 100), 100);
}

TEST_F(LoadPeaksTest, FollowsOnlyWhatPlansAskAbout) {
  EXPECT_FALSE(Sample(100));
  EXPECT_EQ(Peak(), 100);
  EXPECT_TRUE(peaks.FollowsAnyIn("shop"));
  EXPECT_FALSE(peaks.FollowsAnyIn("sho"));
  Sample(100, absl::Hours(13));
  EXPECT_FALSE(peaks.FollowsAnyIn("shop"));
}

TEST(CpuLoadTest, CountsReadyPodsAndNeedsSamplesOfHalfOfThem) {
  ObjectList<v1::Pod> pods;
  for (const char* name : {"100", "300", "none", "none", "starting"}) {
    auto pod = std::make_shared<v1::Pod>(RunningPod("1/1Gi"));
    pod->mutable_meta()->set_name(name);
    pod->set_ready(pods.size() < 4);
    pods.push_back(pod);
  }
  const auto usage_of = [](const v1::Pod& pod) {
    if (pod.meta().name() == "none") return std::optional<v1::PodUsage>();
    v1::PodUsage usage;
    usage.add_containers()->set_name("app");
    usage.mutable_containers(0)->set_cpu_millicores(pod.ready() ? std::stoi(pod.meta().name())
                                                                : 9000);
    return std::optional(usage);
  };
  const ContainerLoad load = CpuLoadOf(pods, usage_of).value().at("app");
  EXPECT_EQ(std::pair(load.total_millicores, load.mean_millicores), std::pair(800L, 200L));
  pods.erase(pods.begin());
  EXPECT_FALSE(CpuLoadOf(pods, usage_of));
}

}  // namespace
}  // namespace snug::test
