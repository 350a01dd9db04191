snug_library(recommender
  SOURCES model_flags.cc enrolment/enroller.cc
          history/backfill.cc history/hand_over.cc history/history_store.cc history/learner.cc
          history/learner_findings.cc history/learner_merge.cc
          history/group_histories.cc history/job_runs.cc history/learner_group.cc
          katalyst/katalyst_status.cc katalyst/katalyst_sync.cc simplescale/factor_evaluator.cc
          vpa/status.cc vpa/vpa_reconciler.cc
  PUBLIC snug::controls snug::factors snug::forecast snug::promql snug::runtime)
snug_program(recommender snug::recommender)

snug_test(recommender
  SOURCES history/hand_over_test.cc history/job_runs_test.cc history/learner_test.cc katalyst/katalyst_status_test.cc
          vpa/status_test.cc vpa/vpa_reconciler_test.cc
  LINK snug::recommender snug::reconciler_testing)
set_source_files_properties(history/learner_test.cc PROPERTIES
  COMPILE_DEFINITIONS SNUG_TESTDATA_DIR="${PROJECT_SOURCE_DIR}/libs/cluster_state/testdata")
