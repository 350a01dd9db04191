snug_library(quota SOURCES accountant.cc gauges.cc ledger.cc PUBLIC snug::runtime)
snug_program(quota snug::quota)

snug_test(quota SOURCES ledger_test.cc LINK snug::quota snug::testing)
