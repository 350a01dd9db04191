snug_library(workloads SOURCES owner_chain.cc PUBLIC snug::apis)

snug_test(workloads SOURCES owner_chain_test.cc LINK snug::workloads snug::testing)
