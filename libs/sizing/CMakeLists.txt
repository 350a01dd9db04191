snug_library(sizing
  SOURCES exact.cc fit.cc limit_ranges.cc matching.cc pace.cc plan.cc planner.cc reason.cc sleep.cc
  PUBLIC snug::resources)

snug_test(sizing
  SOURCES exact_test.cc matching_test.cc planner_property_test.cc planner_test.cc sleep_test.cc
  LINK snug::sizing snug::testing rapidcheck)
