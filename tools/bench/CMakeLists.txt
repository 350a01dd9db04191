snug_library(bench
  SOURCES admissions.cc churn.cc system_under_test.cc feed.cc figures.cc fleet.cc meters.cc reactions.cc run.cc
          stored.cc testbed.cc
  PUBLIC snug::recommender snug::sandbox snug::watcher)
snug_program(bench snug::bench)
add_dependencies(snug-bench snug-sandbox)

snug_test(bench SOURCES figures_test.cc LINK snug::bench)

add_executable(snug-hot-paths hot_paths.cc node_packing.cc)
target_link_libraries(snug-hot-paths PRIVATE snug_conventions snug::bench snug::savings benchmark::benchmark_main)
set_target_properties(snug-hot-paths PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
