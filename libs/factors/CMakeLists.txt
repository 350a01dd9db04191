snug_library(factors
  SOURCES edits.cc factor.cc field_step.cc permissions.cc scaler_pass.cc
  PUBLIC snug::workloads)

snug_test(factors SOURCES factor_test.cc scaler_pass_test.cc LINK snug::factors snug::testing)
