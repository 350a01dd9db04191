# What goes into a simulation and what comes out, without the services that it runs.
snug_library(scenario SOURCES harm.cc outcome.cc PUBLIC snug::resources snug::settings PRIVATE absl::str_format)
