snug_library(workloads
  SOURCES custom_owners.cc custom_reader.cc kinds.cc owner_chain.cc stored_names.cc
  PUBLIC snug::apis)

snug_test(workloads
  SOURCES custom_owners_test.cc custom_reader_test.cc kinds_test.cc owner_chain_test.cc
          stored_names_test.cc
  LINK snug::workloads snug::testing)
