target_sources(snug_cli PRIVATE
  build_scenario.cc cluster_details.cc demand.cc field_rules.cc findings.cc live_input.cc
  manifest_checks.cc manifest_defaults.cc manifest_input.cc manifest_objects.cc notes.cc
  scenario_autoscalers.cc scenario_pools.cc scenario_workload.cc simulation_data.cc
  simulation_html.cc simulation_text.cc time_grid.cc wording.cc
  ../commands/simulate_command.cc ../report/html.cc)
target_link_libraries(snug_cli PUBLIC snug::scenario PRIVATE snug::simulation)

# The parts of the HTML pages, as string literals.
foreach(path simulation_page.html simulation_page.js ../report/page.css ../report/tables.js
             ../report/timelines.js)
  file(READ ${path} part)
  cmake_path(GET path FILENAME name)
  file(CONFIGURE OUTPUT ../${name}.inc CONTENT [[R"page(@part@)page"]] @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()

snug_test(simulation_report SOURCES simulation_report_test.cc LINK snug::cli)
snug_test(simulation_input
  SOURCES build_scenario_test.cc demand_test.cc manifest_input_test.cc LINK snug::cli snug::testing)
