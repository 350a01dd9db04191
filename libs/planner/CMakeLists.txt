# A new step or test needs no line here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
set(tests ${sources})
list(FILTER tests INCLUDE REGEX "_test\\.cc$")
list(REMOVE_ITEM sources ${tests} ${CMAKE_CURRENT_SOURCE_DIR}/testing/scenarios.cc)

snug_library(planner SOURCES ${sources} PUBLIC snug::settings snug::workloads)
snug_test_library(scenarios SOURCES testing/scenarios.cc PUBLIC snug::planner snug::testing)
snug_test(planner SOURCES ${tests} LINK snug::scenarios)
