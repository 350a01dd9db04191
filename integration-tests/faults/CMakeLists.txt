snug_test_library(fault_harness
  SOURCES api.cc api_server_faults.cc bus_faults.cc checker.cc churn.cc evicted_workload.cc
          eviction_checker.cc fault_harness.cc object_faults.cc relay.cc scene.cc service_faults.cc
          source_faults.cc
  PUBLIC snug::test_cluster)

foreach(suite bus fault scale_out)
  snug_test(${suite}_integration LABEL integration SOURCES ${suite}_test.cc LINK snug::fault_harness)
  set_target_properties(${suite}_integration_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/integration-tests)
endforeach()

# Two halves, which mostly wait and so can run side by side. The soak is left to tools/dev soak.
add_test(NAME fault_kubernetes_integration COMMAND fault_integration_test --gtest_filter=*.Kubernetes*)
set_tests_properties(fault_integration PROPERTIES ENVIRONMENT GTEST_FILTER=*.Services*:MemoryByRound*)
set_tests_properties(fault_integration fault_kubernetes_integration
                     PROPERTIES LABELS integration TIMEOUT 1800 COST 1000)
