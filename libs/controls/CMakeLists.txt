snug_library(controls SOURCES controls.cc settings_flags.cc PUBLIC snug::cluster_state snug::runtime)
