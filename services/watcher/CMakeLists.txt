snug_library(watcher
  SOURCES harm_poller.cc node_counter.cc oom_reporter.cc projections.cc recent_kills.cc
          scale_poller.cc usage_poller.cc watcher.cc
  PUBLIC snug::promql snug::runtime snug::workloads)
snug_program(watcher snug::watcher)

snug_test(watcher SOURCES recent_kills_test.cc LINK snug::watcher)
