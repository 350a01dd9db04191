include(input.cmake)
include(output.cmake)
