snug_library(recommender
  SOURCES factor_evaluator.cc histories.cc katalyst_status.cc katalyst_sync.cc model_flags.cc
          prometheus.cc recommender.cc status.cc
  PUBLIC snug::factors snug::forecast snug::runtime)
snug_program(recommender snug::recommender)

snug_test(recommender
  SOURCES histories_test.cc katalyst_status_test.cc status_test.cc
  LINK snug::recommender snug::testing)
