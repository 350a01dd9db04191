snug_library(worlds SOURCES checker.cc extra_kills.cc generator.cc operators.cc play.cc workloads.cc
  PUBLIC snug::simulation snug::flags snug::telemetry PRIVATE snug::cluster_state)
snug_program(worlds snug::worlds)
snug_test(worlds SOURCES extra_kills_test.cc worlds_test.cc LINK snug::worlds)

add_executable(snug-simulate-bench benchmark.cc)
target_link_libraries(snug-simulate-bench PRIVATE snug_conventions snug::worlds)
target_precompile_headers(snug-simulate-bench REUSE_FROM snug_headers)
set_target_properties(snug-simulate-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
