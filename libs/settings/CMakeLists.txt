snug_library(settings SOURCES settings.cc PUBLIC snug::apis)
