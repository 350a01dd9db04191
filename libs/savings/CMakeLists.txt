snug_library(savings
  SOURCES in_force.cc log_entries.cc node_pools.cc outlook.cc
  PUBLIC snug::cluster_state)

snug_test(savings
  SOURCES log_entries_test.cc node_pools_test.cc outlook_test.cc
  LINK snug::savings snug::scenarios)
