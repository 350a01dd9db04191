snug_library(savings
  SOURCES advice.cc foresight.cc in_force.cc log_entries.cc node_pools.cc outlook.cc packer.cc
          pod_needs.cc pod_survey.cc pool_survey.cc replacements.cc topology.cc volume_reach.cc
  PUBLIC snug::cluster_state absl::flat_hash_map absl::flat_hash_set)

snug_test(savings
  SOURCES log_entries_test.cc node_pools_test.cc outlook_test.cc
  LINK snug::savings snug::scenarios)
