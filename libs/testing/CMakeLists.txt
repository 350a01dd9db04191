snug_library(testing SOURCES builders.cc PUBLIC snug::resources GTest::gmock)
set_target_properties(snug_testing PROPERTIES EXCLUDE_FROM_ALL ON)
