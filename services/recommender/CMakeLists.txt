snug_library(recommender
  SOURCES history/backfill.cc enrolment/enroller.cc simplescale/factor_evaluator.cc history/history_store.cc katalyst/katalyst_status.cc
          katalyst/katalyst_sync.cc history/learner.cc model_flags.cc vpa/vpa_reconciler.cc vpa/status.cc
  PUBLIC snug::controls snug::factors snug::forecast snug::promql snug::runtime)
snug_program(recommender snug::recommender)

snug_test(recommender
  SOURCES katalyst/katalyst_status_test.cc history/learner_test.cc vpa/status_test.cc
  LINK snug::recommender snug::testing)
