snug_library(apis
  SOURCES admission.cc checkpoint.cc elastic_quota.cc enrolment.cc fields.cc installation.cc
          katalyst.cc kinds.cc limit_range.cc placement.cc pod_json.cc pod_metrics.cc pod_annotations.cc
          pod_patch.cc pod_protobuf.cc pod_status.cc prometheus.cc resource_quota.cc simplescale.cc
          sizing_record.cc stored_name.cc usage_history.cc vpa.cc vpa_admission.cc workload.cc
  PUBLIC snug::resources nlohmann_json::nlohmann_json
  PRIVATE OpenSSL::Crypto)

snug_test(apis
  SOURCES admission_test.cc constraints_test.cc objects_test.cc pod_test.cc usage_history_test.cc
  LINK snug::apis snug::testing)
