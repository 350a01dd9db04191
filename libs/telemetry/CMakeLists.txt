snug_library(telemetry
  SOURCES log.cc metrics.cc
  PUBLIC snug::base prometheus-cpp::core
  PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)
