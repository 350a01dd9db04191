snug_library(controls SOURCES controls.cc planning_flags.cc PUBLIC snug::cluster_state snug::runtime)
