cmake_minimum_required(VERSION 3.25)
project(snug VERSION 0.1.0 LANGUAGES C CXX)

option(SNUG_SANITIZE "Build only the pure libraries and their tests, under ASan and UBSan" OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
enable_testing()

# Pure: no network and no threads.
add_subdirectory(proto)
add_subdirectory(libs/base)
add_subdirectory(libs/resources)
add_subdirectory(libs/testing)
add_subdirectory(libs/forecast)
add_subdirectory(libs/sizing)
add_subdirectory(libs/apis)
add_subdirectory(libs/factors)
if(SNUG_SANITIZE)
  return()
endif()

add_subdirectory(libs/os)
add_subdirectory(libs/telemetry)
add_subdirectory(libs/http)
add_subdirectory(libs/kube)
add_subdirectory(libs/bus)
add_subdirectory(libs/runtime)
add_subdirectory(libs/promql)

add_subdirectory(services/watcher)
add_subdirectory(services/recommender)
add_subdirectory(services/scaler)
add_subdirectory(services/mutator)
add_subdirectory(services/quota)

add_subdirectory(tools/cli)
add_subdirectory(tools/sandbox)
add_subdirectory(integration-tests)
