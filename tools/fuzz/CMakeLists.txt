snug_test_library(fuzz
  SOURCES object_targets.cc targets.cc text_targets.cc wire_targets.cc
  PUBLIC snug::forecast snug::kube snug::planner)
snug_test(fuzz_targets SOURCES targets_test.cc LINK snug::fuzz)

# It links only with SNUG_FUZZ, and is in every build for the linter's sake.
snug_program(fuzz snug::fuzz)
set_target_properties(snug-fuzz PROPERTIES EXCLUDE_FROM_ALL ON)

if(SNUG_FUZZ)
  # These come as sources, since their libraries would double the time of the build.
  target_sources(snug_fuzz PRIVATE ../../libs/bus/messages.cc ../../libs/runtime/claims.cc
                                   ../../cli/replay/csv.cc ../../cli/replay/trace.cc)
  target_link_libraries(snug_fuzz PRIVATE absl::str_format ${CSV_LIBRARY})
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
    OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_link_libraries(snug-fuzz PRIVATE ${libfuzzer})
else()
  target_link_libraries(snug_fuzz PRIVATE snug::cli snug::runtime)
endif()
