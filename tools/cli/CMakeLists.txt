find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

snug_library(cli
  SOURCES csv.cc gzip_file.cc replay.cc replay_command.cc replay_report.cc score.cc trace.cc
  PUBLIC snug::forecast snug::promql
  PRIVATE absl::str_format ZLIB::ZLIB ${CSV_LIBRARY})

# kubectl finds a plugin by this name.
snug_program(kubectl snug::cli)
set_target_properties(snug-kubectl PROPERTIES OUTPUT_NAME kubectl-snug)

snug_test(cli SOURCES replay_test.cc trace_test.cc LINK snug::cli snug::testing)
