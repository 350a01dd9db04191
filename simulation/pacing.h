#pragma once

#include "libs/runtime/work_queue.h"
#include "simulation/api_server.h"

namespace snug::simulation {

// Snug looks at a pod that is not settled each minute, and at every other one each ten, in case
// time alone has changed the answer. Nearly all such passes do nothing, and they would take nearly
// all of a simulation's time. So a key that has had nothing to do waits longer, the longer it has
// been idle. An event still gets its pass at once.
//
// Passes take no time here, so reconcilers that undid each other's writes would never let a tick
// end. A key that keeps writing therefore waits for the next.
runtime::Reconcile Paced(World& world, const ApiServer& api, runtime::Reconcile reconcile);

}  // namespace snug::simulation
