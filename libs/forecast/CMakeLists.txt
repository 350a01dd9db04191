snug_library(forecast
  SOURCES advice.cc container_history.cc histogram.cc settings.cc
  PUBLIC snug::resources)

snug_test(forecast SOURCES advice_test.cc histogram_test.cc LINK snug::forecast snug::testing)
