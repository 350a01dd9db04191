snug_library(base
  SOURCES address.cc backoff.cc field_path.cc go_json.cc hash.cc json.cc json_text.cc redact.cc
          spelling.cc spread.cc time.cc time_windows.cc
  PUBLIC absl::statusor absl::strings absl::time
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::XXHASH simdjson::simdjson)

snug_test(base
  SOURCES address_test.cc backoff_test.cc field_path_test.cc go_json_test.cc json_test.cc
          json_text_test.cc redact_test.cc spread_test.cc time_test.cc time_windows_test.cc
  LINK snug::base snug::testing rapidcheck)
