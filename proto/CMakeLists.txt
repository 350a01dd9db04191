set(schemas
  snug/kubernetes/v1/wire.proto
  snug/v1/bus.proto
  snug/v1/decision.proto
  snug/v1/factors.proto
  snug/v1/history.proto
  snug/v1/limits.proto
  snug/v1/meta.proto
  snug/v1/placement.proto
  snug/v1/pod.proto
  snug/v1/pod_needs.proto
  snug/v1/policy.proto
  snug/v1/record.proto
  snug/v1/resources.proto
  snug/v1/saved_history.proto
  snug/v1/scaler.proto
  snug/v1/settings.proto
  snug/v1/survey.proto
  snug/v1/usage.proto
  snug/v1/workload.proto)

add_library(snug_proto STATIC ${schemas})
add_library(snug::proto ALIAS snug_proto)
protobuf_generate(TARGET snug_proto OUT_VAR generated IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(snug_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(snug_proto PUBLIC protobuf::libprotobuf)

set(stubs ${CMAKE_CURRENT_BINARY_DIR}/snug/v1/scaler.grpc.pb)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
add_custom_command(
  OUTPUT ${stubs}.cc ${stubs}.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} snug/v1/scaler.proto
  DEPENDS snug/v1/scaler.proto)
add_library(snug_grpc STATIC ${stubs}.cc)
add_library(snug::grpc ALIAS snug_grpc)
target_link_libraries(snug_grpc PUBLIC snug::proto gRPC::grpc++)

# All that the linter needs of a build.
add_custom_target(snug_generated DEPENDS ${generated} ${stubs}.h)
