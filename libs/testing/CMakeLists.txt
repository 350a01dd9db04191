snug_test_library(testing SOURCES builders.cc PUBLIC snug::resources GTest::gmock)
