# Parsing these takes a third of a source file's compile time, so it is done once. They belong to
# other projects or are generated, and so seldom change.
set(common_headers
  <algorithm> <condition_variable> <functional> <map> <memory> <mutex> <optional> <set> <stop_token>
  <string> <thread> <vector>
  <absl/algorithm/container.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/strings/str_join.h> <absl/strings/str_split.h> <absl/time/time.h> <nlohmann/json.hpp>
  <snug/v1/history.pb.h> <snug/v1/limits.pb.h> <snug/v1/pod.pb.h> <snug/v1/policy.pb.h>
  <snug/v1/record.pb.h> <snug/v1/usage.pb.h> <snug/v1/workload.pb.h>)

# A precompiled header serves only the optimisation level that it was made with.
file(CONFIGURE OUTPUT empty.cc CONTENT "")
foreach(holder snug_headers snug_test_headers)
  add_library(${holder} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${holder} PRIVATE snug_conventions snug::proto)
  target_precompile_headers(${holder} PRIVATE ${common_headers})
endforeach()
target_link_libraries(snug_test_headers PRIVATE GTest::gmock)
target_precompile_headers(snug_test_headers PRIVATE <gmock/gmock.h>)
target_compile_options(snug_test_headers PRIVATE -O0)
