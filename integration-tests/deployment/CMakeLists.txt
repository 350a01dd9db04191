foreach(suite bus_credentials manifests monitoring package roles shadow shutdown workstation)
  snug_test(${suite}_integration LABEL integration SOURCES ${suite}_test.cc LINK snug::test_cluster)
  # Tests find the programs from one folder below the build's root.
  set_target_properties(${suite}_integration_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/integration-tests)
endforeach()
add_dependencies(bus_credentials_integration_test snug-nats-keeper)
add_dependencies(package_integration_test snug-kubectl)
add_dependencies(shadow_integration_test snug-kubectl)

add_test(NAME generated_files COMMAND ${PROJECT_SOURCE_DIR}/tools/dev.d/generate ${PROJECT_BINARY_DIR}/bin --check)
set_tests_properties(generated_files PROPERTIES LABELS integration)
