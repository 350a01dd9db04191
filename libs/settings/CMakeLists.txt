snug_library(settings SOURCES settings.cc PUBLIC snug::resources)

snug_test(settings SOURCES settings_test.cc LINK snug::settings snug::testing)
