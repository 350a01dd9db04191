#pragma once

#include "libs/base/clock.h"
#include "libs/kube/reader.h"
#include "libs/kube/writer.h"
#include "libs/runtime/options.h"
#include "libs/runtime/queues.h"
#include "libs/runtime/source.h"

namespace snug::runtime {

// All that a reconciler knows of the world. A Controller backs it with servers and threads. With a
// FakeClock, a Listing and a writer of its own, one thread can drive the same reconcilers.
//
// A reconciler adds its queue and its listeners when it is made, so it must outlast their use.
struct Environment {
  const Clock& clock;
  const Options& options;
  Registry& registry;
  Source& source;
  Queues& queues;
  kube::Reader& reader;
  kube::Writer& writer;
};

}  // namespace snug::runtime
