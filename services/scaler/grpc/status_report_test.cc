#include "services/scaler/grpc/status_report.h"

#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class StatusReportTest : public testing::Test {
 protected:
  StatusReportTest() {
    report.set_pod_namespace("shop");
    report.set_pod_name("web-0");
    report.set_pod_uid("uid-0");
    report.set_name("app");
  }

  scaler::ReportOutcome Report(v1::ContainerPhase phase) {
    report.set_phase(phase);
    return Must(scaler::OutcomeOf(report, pod));
  }

  v1::ReportStatusRequest report;
  v1::Pod pod = RunningPod("250m/192Mi");
};

TEST_F(StatusReportTest, AnUnsetPhaseIsAnErrorAndSoIsAPathForAName) {
  EXPECT_THAT(ErrorOf(scaler::Validate(report)), HasSubstr("phase"));
  report.set_phase(v1::CONTAINER_PHASE_RUNNING);
  EXPECT_EQ(ErrorOf(scaler::Validate(report)), "");
  report.set_pod_name("../secrets/x");
  EXPECT_THAT(ErrorOf(scaler::Validate(report)), HasSubstr("pod_name"));
}

TEST_F(StatusReportTest, SetsTheLabelOnceEvenBesideABadAnnotation) {
  pod.set_sleep_error("not JSON");
  report.mutable_event_duration()->set_nanos(42'000'000);
  const scaler::ReportOutcome outcome = Report(v1::CONTAINER_PHASE_SCALED_DOWN);
  EXPECT_EQ(
      outcome.label_patch,
      R"({"metadata":{"labels":{"status.zeropod.ctrox.dev/app":"SCALED_DOWN"},"uid":"uid-0"}})");
  EXPECT_EQ(outcome.event.value().message, "Scaled down container app in 42ms");

  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  EXPECT_FALSE(Report(v1::CONTAINER_PHASE_SCALED_DOWN).label_patch ||
               Report(v1::CONTAINER_PHASE_SCALED_DOWN).event);
  EXPECT_EQ(Report(v1::CONTAINER_PHASE_RUNNING).event.value().message,
            "Restored container app in 42ms");
  report.clear_event_duration();
  EXPECT_FALSE(Report(v1::CONTAINER_PHASE_RUNNING).event);
}

TEST_F(StatusReportTest, AFailureKeepsTheLabel) {
  EXPECT_FALSE(Report(v1::CONTAINER_PHASE_CHECKPOINT_FAILED).label_patch);
  EXPECT_EQ(Report(v1::CONTAINER_PHASE_CHECKPOINT_FAILED).event.value().reason,
            "Checkpoint failed");
  EXPECT_EQ(Report(v1::CONTAINER_PHASE_RESTORE_FAILED).event.value().message,
            "Restore failed for container app");
}

TEST_F(StatusReportTest, ALateReportDoesNotReachAReplacement) {
  report.set_name("gone");
  EXPECT_TRUE(absl::IsNotFound(scaler::OutcomeOf(report, pod).status()));
  pod.mutable_meta()->set_uid("uid-1");
  EXPECT_TRUE(absl::IsFailedPrecondition(scaler::OutcomeOf(report, pod).status()));
}

}  // namespace
}  // namespace snug::test
