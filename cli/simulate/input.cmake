target_sources(snug_cli PRIVATE
  build_scenario.cc cluster_details.cc demand.cc field_rules.cc live_input.cc manifest_checks.cc
  manifest_defaults.cc manifest_input.cc manifest_objects.cc notes.cc scenario_autoscalers.cc
  scenario_pools.cc scenario_workload.cc time_grid.cc ../commands/simulate_command.cc)
target_link_libraries(snug_cli PRIVATE snug::simulation)

snug_test(simulation_input
  SOURCES build_scenario_test.cc demand_test.cc manifest_input_test.cc LINK snug::cli snug::testing)
