#pragma once

#include "libs/runtime/service.h"
#include "services/watcher/owned_objects.h"

namespace snug::watcher {

// Tells `owned` of a kind that another replica watches, from the bus, until `stop` is requested.
void MirrorOwners(runtime::Service& service, const apis::Kind& kind, OwnedObjects& owned,
                  const std::stop_token& stop);

}  // namespace snug::watcher
