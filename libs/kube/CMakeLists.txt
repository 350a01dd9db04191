pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

snug_library(kube
  SOURCES api_writer.cc client.cc config.cc credentials.cc discovery.cc input_budget.cc manifest_files.cc object_store.cc
          reflector.cc wire.cc writer.cc yaml.cc
  PUBLIC snug::apis snug::http snug::telemetry
  PRIVATE absl::cleanup PkgConfig::YAML)

snug_test(kube
  SOURCES config_test.cc credentials_test.cc reflector_test.cc wire_test.cc yaml_test.cc
  LINK snug::kube snug::testing)
