#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/resources/object_list.h"
#include "simulation/scenario.h"

// The pools that a simulation grows and shrinks. Each result is in order of name.
namespace snug::cli {

// One for each Node of the manifests, within the bounds that `bounds` has under its name.
std::vector<simulation::Pool> PoolForEach(const ObjectList<v1::Node>& nodes,
                                          const std::map<std::string, simulation::Pool>& bounds);

// Groups a cluster's nodes by their pool's label and their instance type, or else by their size.
// Nodes stay apart if their taints differ, or if some workload may use only one of them.
std::vector<simulation::Pool> GroupIntoPools(const ObjectList<v1::Node>& nodes,
                                             const std::vector<simulation::Workload>& workloads);

// For an input without nodes.
simulation::Pool DefaultPool();

}  // namespace snug::cli
