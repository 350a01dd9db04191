snug_library(cluster_state
  SOURCES charges.cc cluster_view.cc enrolment.cc expected_pods.cc headroom_view.cc
          node_view.cc pod_groups.cc policy_view.cc
  PUBLIC snug::rollout snug::settings
  PRIVATE snug::forecast)

snug_test(cluster_state
  SOURCES cluster_view_test.cc headroom_view_test.cc listing_test.cc policy_view_test.cc
          custom_enrolment_test.cc pod_groups_test.cc stored_formats_test.cc
  LINK snug::cluster_state snug::forecast snug::testing)
set_source_files_properties(stored_formats_test.cc
  PROPERTIES COMPILE_DEFINITIONS SNUG_TESTDATA_DIR="${CMAKE_CURRENT_SOURCE_DIR}/testdata")
