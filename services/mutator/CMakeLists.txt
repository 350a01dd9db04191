snug_library(mutator
  SOURCES certificate_keeper.cc planning_shares.cc registration.cc webhook.cc
  PUBLIC snug::controls snug::factors snug::runtime)
snug_program(mutator snug::mutator)

snug_test(mutator SOURCES planning_shares_test.cc registration_test.cc LINK snug::mutator snug::testing)
