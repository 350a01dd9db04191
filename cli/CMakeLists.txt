find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

# The sandbox's demo prints its tables with this too.
snug_library(terminal SOURCES output/terminal.cc PUBLIC snug::base PRIVATE snug::os)

# The tool that fits the model uses this too.
snug_library(replay
  SOURCES replay/csv.cc replay/gzip_file.cc replay/replay.cc replay/replay_report.cc replay/score.cc replay/trace.cc
  PUBLIC snug::forecast snug::os PRIVATE absl::cord absl::str_format ZLIB::ZLIB ${CSV_LIBRARY})

snug_library(cli
  SOURCES cluster/advice.cc report/amounts.cc commands/checks.cc commands/command_line.cc commands/commands.cc commands/completion.cc commands/diff_command.cc
          output/document.cc commands/explain_command.cc commands/explanation.cc cluster/installation.cc
          commands/hpa_conversion.cc commands/manifest_patch.cc cluster/names.cc cluster/past_usage.cc commands/pause_commands.cc commands/quota_command.cc cluster/read_custom.cc cluster/read_snapshot.cc
          commands/replay_command.cc report/report.cc commands/report_command.cc report/report_data.cc
          report/report_html.cc report/report_text.cc commands/restoring.cc cluster/session.cc commands/shortfall.cc
          commands/status_command.cc cluster/cluster_snapshot.cc commands/pause_targets.cc commands/uninstall_command.cc
          cluster/past_hours.cc cluster/sizing_logs.cc commands/evidence.cc commands/history_command.cc
          commands/kustomize_component.cc commands/permissions.cc report/past.cc report/pools.cc report/workload_row.cc
  PUBLIC snug::forecast snug::promql snug::savings snug::replay snug::terminal
  PRIVATE absl::cord absl::str_format yaml-cpp)

# The HTML report's page, as a string literal.
file(READ report/report_page.html page)
file(CONFIGURE OUTPUT report_page.inc CONTENT [[R"page(@page@)page"]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/report_page.html)
target_include_directories(snug_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# kubectl finds a plugin, and its completion, by these names.
snug_program(kubectl snug::cli)
set_target_properties(snug-kubectl PROPERTIES OUTPUT_NAME kubectl-snug)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK kubectl-snug ${PROJECT_BINARY_DIR}/bin/kubectl_complete-snug SYMBOLIC)
install(PROGRAMS $<TARGET_FILE:snug-kubectl> DESTINATION bin RENAME kubectl_complete-snug)

snug_test(cli
  SOURCES replay/replay_test.cc cluster/cluster_snapshot_test.cc commands/hpa_conversion_test.cc replay/trace_test.cc report/pools_test.cc
  LINK snug::cli snug::testing)

add_subdirectory(simulate)
