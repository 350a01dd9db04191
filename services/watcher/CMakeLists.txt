snug_library(watcher
  SOURCES custom_workloads.cc harm_poller.cc node_counter.cc oom_reporter.cc owned_objects.cc
          owner_mirror.cc projections.cc recent_kills.cc scale_poller.cc usage_poller.cc watcher.cc
  PUBLIC snug::promql snug::runtime snug::workloads)
snug_program(watcher snug::watcher)

snug_test(watcher
  SOURCES custom_workloads_test.cc recent_kills_test.cc
  LINK snug::watcher snug::testing)
