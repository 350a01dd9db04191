snug_library(rollout
  SOURCES budget_annotations.cc canary.cc cluster_budget.cc fills.cc late_harm.cc limit_evidence.cc lone_leak.cc
          owner_conduct.cc record_update.cc refusals.cc rescues.cc restart_permits.cc signs.cc
  PUBLIC snug::planner)

snug_test(rollout
  SOURCES cluster_budget_test.cc owner_conduct_test.cc record_update_test.cc restart_permits_test.cc
  LINK snug::rollout snug::testing)
