snug_library(kube
  SOURCES api_writer.cc client.cc config.cc credentials.cc discovery.cc reflector.cc wire.cc writer.cc
  PUBLIC snug::apis snug::http snug::telemetry
  PRIVATE yaml-cpp)

snug_test(kube
  SOURCES config_test.cc credentials_test.cc wire_test.cc
  LINK snug::kube snug::testing)
