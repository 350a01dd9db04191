#include "libs/runtime/testing/reconciler_fixture.h"

#include <algorithm>
#include <stdexcept>

#include <absl/strings/substitute.h>

#include "libs/apis/fields.h"
#include "libs/apis/pod.h"
#include "libs/apis/vpa.h"
#include "libs/telemetry/log.h"

namespace snug::test {

ReconcilerFixture::ReconcilerFixture() {
  log::Configure("test", log::Level::kError, log::Format::kText);
  api.Watch(apis::kPod, apis::PodFromJson);
  api.Watch(apis::kVerticalPodAutoscaler, apis::PolicyFromVpa);
}

void ReconcilerFixture::Settle() {
  constexpr int kMostPasses = 10'000;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    api.Deliver();
    if (!queues.RunNext()) return;
  }
  throw std::runtime_error("the reconcilers never come to rest");
}

void ReconcilerFixture::RunFor(absl::Duration span) {
  const Instant end = clock.Monotonic() + span;
  for (Settle(); clock.Monotonic() < end; Settle())
    clock.Advance(std::min(queues.NextDue(), end) - clock.Monotonic());
}

void ReconcilerFixture::AddPod(const std::string& name, absl::string_view sizes) {
  constexpr absl::string_view kPod = R"({
    "metadata": {"ownerReferences": [
      {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web", "controller": true}]},
    "spec": {"nodeName": "node-0", "containers": [{"name": "app", "resources": $0}]},
    "status": {"phase": "Running", "startTime": "$1",
               "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "$1"}]}})";
  api.Add(apis::kPod, name,
          absl::Substitute(kPod, apis::Serialize(apis::WriteRequirements(Sizes(sizes))),
                           FormatSeconds(clock.Now() - absl::Hours(1))));
}

std::string ReconcilerFixture::SizeOfPod(const std::string& name) const {
  return Show(Must(apis::PodFromJson(api.Get(apis::kPod, name).root())).containers(0).resources());
}

void ReconcilerFixture::AddVpa(const std::string& mode) {
  constexpr absl::string_view kVpa = R"({"spec": {
    "targetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web"},
    "updatePolicy": {"updateMode": "$0"}}})";
  api.Add(apis::kVerticalPodAutoscaler, "web", absl::Substitute(kVpa, mode));
}

}  // namespace snug::test
