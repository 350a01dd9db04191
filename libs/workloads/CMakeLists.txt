snug_library(workloads SOURCES kinds.cc owner_chain.cc stored_names.cc PUBLIC snug::apis)

snug_test(workloads
  SOURCES kinds_test.cc owner_chain_test.cc stored_names_test.cc
  LINK snug::workloads snug::testing)
