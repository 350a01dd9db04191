# What goes into a simulation and what comes out, without the services that it runs.
snug_library(scenario SOURCES harm.cc outcome.cc PUBLIC snug::resources snug::settings PRIVATE absl::str_format)

snug_library(simulation
  SOURCES admission.cc api_server.cc controller.cc hpa.cc kubelet.cc meter.cc nodes.cc pacing.cc pod.cc simulate.cc
          snug_autoscaler.cc upstream_rules.cc upstream_vpa.cc usage_poll.cc watcher.cc world.cc world_nodes.cc
  PUBLIC snug::scenario snug::planner
  PRIVATE snug::recommender snug::scaler)

snug_test(simulation SOURCES harm_test.cc hpa_test.cc simulate_test.cc LINK snug::simulation snug::cli snug::testing)
