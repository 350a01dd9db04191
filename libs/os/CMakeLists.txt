snug_library(os
  SOURCES files.cc input_file.cc listener.cc stop_signal.cc subprocess.cc wakeup.cc
  PUBLIC snug::base Threads::Threads
  PRIVATE absl::cleanup Boost::headers)

snug_test(os SOURCES input_file_test.cc listener_test.cc subprocess_test.cc LINK snug::os snug::testing)
