snug_library(bus
  SOURCES connection.cc decisions.cc follower.cc login.cc messages.cc mirror.cc mirrors.cc nats_options.cc oom_log.cc
          outbox.cc packed_map.cc partitions.cc publisher.cc store.cc subjects.cc survey.cc
  PUBLIC snug::os snug::proto snug::telemetry
  PRIVATE absl::btree PkgConfig::LZ4 PkgConfig::NATS)

snug_test(bus SOURCES backlog_test.cc digest_test.cc follower_test.cc login_test.cc packed_map_test.cc
  survey_test.cc LINK snug::bus)
