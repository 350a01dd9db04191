snug_library(forecast
  SOURCES advice.cc container_history.cc daily_cycle.cc evidence.cc histogram.cc hourly_usage.cc
          levels.cc percentile_model.cc pricing.cc risk_model.cc settings.cc summary.cc tuning.cc
  PUBLIC snug::apis)

snug_test(forecast
  SOURCES advice_test.cc container_history_test.cc histogram_test.cc risk_model_test.cc
  LINK snug::forecast snug::testing)
