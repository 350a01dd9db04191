snug_library(quota SOURCES quota_reconciler.cc gauges.cc namespace_usage.cc PUBLIC snug::runtime)
snug_program(quota snug::quota)

snug_test(quota
  SOURCES namespace_usage_test.cc quota_reconciler_test.cc
  LINK snug::quota snug::reconciler_testing)
