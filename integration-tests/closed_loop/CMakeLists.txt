# The real reconcilers and the sandbox's kubelet on a fake clock, so that days take seconds.
snug_test(closed_loop
  SOURCES closed_loop.cc groups_test.cc limits_test.cc lone_leak_test.cc nodes_test.cc
  LINK snug::recommender snug::scaler snug::sandbox snug::reconciler_testing)
