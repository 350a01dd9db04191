snug_library(apis
  SOURCES admission.cc checkpoint.cc elastic_quota.cc enrolment.cc fields.cc installation.cc
          katalyst.cc kinds.cc limit_range.cc limit_settings.cc placement.cc pod_json.cc
          memory_peaks.cc mistakes.cc pod_annotations.cc pod_limits.cc pod_metrics.cc pod_needs.cc
          pod_patch.cc pod_protobuf.cc pod_status.cc prometheus.cc resource_quota.cc
          runtime_annotation.cc runtime_hint.cc simplescale.cc
          sizing_log.cc sizing_record.cc stored_name.cc usage_history.cc vpa.cc vpa_admission.cc workload.cc
  PUBLIC snug::resources nlohmann_json::nlohmann_json
  PRIVATE OpenSSL::Crypto)

snug_test(apis
  SOURCES admission_test.cc constraints_test.cc mistakes_test.cc objects_test.cc pod_decoders_test.cc pod_test.cc
          runtime_hint_test.cc usage_history_test.cc
  LINK snug::apis snug::testing)

# The test of the pod's decoders encodes its samples by this description of wire.proto.
set(wire_schema ${CMAKE_CURRENT_BINARY_DIR}/wire.descriptors)
add_custom_command(
  OUTPUT ${wire_schema}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --descriptor_set_out=${wire_schema}
          snug/kubernetes/v1/wire.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/snug/kubernetes/v1/wire.proto)
target_sources(apis_test PRIVATE ${wire_schema})
set_source_files_properties(pod_decoders_test.cc
  PROPERTIES COMPILE_DEFINITIONS SNUG_WIRE_SCHEMA="${wire_schema}")
