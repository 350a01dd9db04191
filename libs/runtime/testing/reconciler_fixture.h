#pragma once

#include <string>

#include <gmock/gmock.h>

#include "libs/runtime/environment.h"
#include "libs/runtime/testing/fake_api_server.h"
#include "libs/testing/builders.h"

namespace snug::test {

// Drives reconcilers on the test's thread, with a fake clock and a fake API server. A test makes
// its reconciler from `environment`, changes objects in `api`, and lets time pass.
class ReconcilerFixture : public testing::Test {
 protected:
  ReconcilerFixture();

  // Runs all that is due, and all that follows from it, without moving the clock.
  void Settle();
  // The same at each moment at which something is due, the last moment included.
  void RunFor(absl::Duration span);

  // A ready pod of the StatefulSet "web" that started an hour ago, with one container named "app".
  // `sizes` is written as in builders.h.
  void AddPod(const std::string& name, absl::string_view sizes);
  // The same notation, for what the pod's spec now says.
  std::string SizeOfPod(const std::string& name) const;
  // The VPA "web", for that StatefulSet.
  void AddVpa(const std::string& mode);

  FakeClock clock{kNow};
  runtime::Options options;
  Registry registry;
  cluster_state::Listing listing;
  runtime::Source source{listing};
  runtime::Queues queues{registry, clock};
  FakeApiServer api{clock, listing};
  const runtime::Environment environment{clock, options, registry, source, queues, api, api};
};

}  // namespace snug::test
