set(schemas
  snug/kubernetes/v1/wire.proto
  snug/v1/bus.proto
  snug/v1/limits.proto
  snug/v1/meta.proto
  snug/v1/pod.proto
  snug/v1/policy.proto
  snug/v1/resources.proto
  snug/v1/usage.proto
  snug/v1/workload.proto)

add_library(snug_proto STATIC ${schemas})
add_library(snug::proto ALIAS snug_proto)
protobuf_generate(TARGET snug_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(snug_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(snug_proto PUBLIC protobuf::libprotobuf)
