snug_library(resources
  SOURCES conditions.cc container_policy.cc cpu_load.cc first_size.cc node_usage.cc out_of_range.cc
          pod_totals.cc qos.cc quantity.cc resource_list.cc selector.cc size.cc whole_pod.cc
  PUBLIC absl::int128 snug::base snug::proto)

snug_test(resources
  SOURCES node_usage_test.cc pod_totals_test.cc qos_test.cc quantity_test.cc selector_test.cc
  LINK snug::resources snug::testing Boost::headers rapidcheck)
