snug_library(scaler SOURCES recent_memory.cc scaler.cc PUBLIC snug::runtime)
snug_program(scaler snug::scaler)

snug_test(scaler SOURCES recent_memory_test.cc LINK snug::scaler snug::testing)
