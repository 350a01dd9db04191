find_library(NLOPT_LIBRARY nlopt REQUIRED)

snug_library(fit SOURCES constants.cc search.cc sources.cc
  PUBLIC snug::replay PRIVATE absl::str_format ${NLOPT_LIBRARY})
snug_program(fit snug::fit snug::flags)
snug_test(fit SOURCES fit_test.cc LINK snug::fit snug::testing)
