snug_library(recommender
  SOURCES histories.cc model_flags.cc recommender.cc status.cc
  PUBLIC snug::forecast snug::runtime)
snug_program(recommender snug::recommender)

snug_test(recommender SOURCES histories_test.cc status_test.cc LINK snug::recommender snug::testing)
