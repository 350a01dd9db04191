snug_library(apis
  SOURCES admission.cc checkpoint.cc
          elastic_quota.cc fields.cc katalyst.cc kinds.cc limit_range.cc pod_json.cc
          pod_metrics.cc pod_notes.cc pod_patch.cc pod_protobuf.cc
          prometheus.cc simplescale.cc usage_history.cc vpa.cc workload.cc
  PUBLIC snug::resources nlohmann_json::nlohmann_json
  PRIVATE OpenSSL::Crypto)

snug_test(apis
  SOURCES admission_test.cc objects_test.cc pod_test.cc usage_history_test.cc
  LINK snug::apis snug::testing)
