snug_library(planner
  SOURCES decision.cc plan_pod.cc reason.cc
          targets/advice.cc targets/katalyst.cc targets/revert.cc targets/target_size.cc targets/zeropod.cc
          original_size.cc targets/oom_rescue.cc bounds/memory_in_use.cc bounds/node.cc bounds/quota.cc bounds/headroom.cc bounds/limit_range.cc bounds/limits.cc
          gates/canary.cc gates/other_autoscaler.cc gates/thresholds.cc
          actions/evict.cc actions/resize.cc
  PUBLIC snug::settings snug::workloads)

snug_test_library(scenarios SOURCES testing/scenarios.cc PUBLIC snug::planner snug::testing)

snug_test(planner
  SOURCES plan_pod_property_test.cc plan_pod_test.cc actions/evict_test.cc bounds/ceilings_test.cc
          targets/katalyst_test.cc targets/revert_test.cc targets/startup_boost_test.cc
          targets/zeropod_test.cc
  LINK snug::scenarios)
