foreach(suite commands enrolment fleet simulate)
  snug_test(cli_${suite}_integration LABEL integration SOURCES ${suite}_test.cc LINK snug::test_cluster)
  add_dependencies(cli_${suite}_integration_test snug-kubectl)
  set_target_properties(cli_${suite}_integration_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/integration-tests)
endforeach()
target_compile_definitions(cli_fleet_integration_test PRIVATE SNUG_DOCS="${PROJECT_SOURCE_DIR}/docs")
add_dependencies(demo_integration_test snug-kubectl)
