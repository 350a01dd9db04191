#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/savings/node_pools.h"
#include "services/scaler/context.h"

// The report's promise, and its nodes, as far as the scaler can tell them.
namespace snug::scaler {

struct Promise {
  // What would be freed, less what would grow.
  apis::CpuAndMemory net;
  // By reason.
  std::map<std::string, apis::CpuAndMemory> held;
};

// It takes a plan for each of the namespace's pods.
Promise PromiseIn(const std::string& ns, const Context& context);

// It knows only the requests of other replicas' pods, and so not whether they may be moved.
std::vector<savings::NodePool> PoolsByRequests(const cluster_state::NodeView& nodes);

}  // namespace snug::scaler
