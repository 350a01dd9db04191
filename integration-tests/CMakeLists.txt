snug_test_library(test_cluster SOURCES manifests.cc test_cluster.cc PUBLIC snug::sandbox snug::testing)
# Tests sit one folder below the build's root, as the programs do.
add_dependencies(snug_test_cluster snug-sandbox)

foreach(suite admission api_client bench defaults demo dry_run eviction grpc_api headroom history
              katalyst own_model plan_validity programs prometheus real_node recovery replicas resize safety
              sandbox simplescale simulation sleep_and_quota versions watcher)
  snug_test(${suite}_integration LABEL integration SOURCES ${suite}_test.cc LINK snug::test_cluster)
endforeach()
add_dependencies(bench_integration_test snug-bench)
add_dependencies(history_integration_test snug-kubectl)
target_link_libraries(plan_validity_integration_test PRIVATE snug::scenarios)
target_link_libraries(grpc_api_integration_test PRIVATE snug::grpc)
target_link_libraries(prometheus_integration_test PRIVATE snug::recommender)
target_link_libraries(programs_integration_test PRIVATE gRPC::grpc++)
target_link_libraries(simulation_integration_test PRIVATE snug::cli snug::simulation)
set_tests_properties(real_node_integration PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED" RUN_SERIAL ON)

add_test(NAME alerts COMMAND ${PROJECT_BINARY_DIR}/libexec/snug/promtool test rules alerts_test.yaml
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/deploy/alerts)
set_tests_properties(alerts PROPERTIES LABELS integration)

add_subdirectory(cli)
add_subdirectory(closed_loop)
add_subdirectory(deployment)
add_subdirectory(faults)
