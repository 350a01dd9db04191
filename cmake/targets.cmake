set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions stay on.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  # The sloppiness is what ccache asks for before it caches the use of a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)
# Some libraries bring this option, and a precompiled header must agree with all that use it.
add_compile_options(-pthread)

if(SNUG_SANITIZE)
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(SNUG_THREAD_SANITIZE)
  # Under this macro, protobuf's headers lay a map out otherwise than the system's library reads it.
  add_compile_options(-O0 -g1 -fsanitize=thread -w -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
  add_link_options(-fsanitize=thread)
elseif(SNUG_FUZZ)
  add_compile_options(-O0 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -w)
  add_link_options(-fsanitize=address,undefined)
endif()

add_library(snug_conventions INTERFACE)
target_include_directories(snug_conventions INTERFACE ${PROJECT_SOURCE_DIR})
# Designated initialisers leave out the members that keep their defaults.
target_compile_options(snug_conventions INTERFACE
  -Wall -Wextra -Wconversion -Wshadow=local -Wno-missing-field-initializers -Werror)

# snug_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines snug::NAME.
function(snug_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(snug_${name} STATIC ${ARG_SOURCES})
  add_library(snug::${name} ALIAS snug_${name})
  target_link_libraries(snug_${name} PUBLIC ${ARG_PUBLIC} PRIVATE snug_conventions snug::proto ${ARG_PRIVATE})
  target_precompile_headers(snug_${name} REUSE_FROM snug_headers)
endfunction()

# Optimising a test takes longer than running it.
function(snug_compile_as_test target)
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE snug::proto GTest::gmock)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON PRECOMPILE_HEADERS_REUSE_FROM snug_test_headers)
  add_dependencies(${target} snug_test_headers)
endfunction()

# The same as snug_library, for code that only tests link.
function(snug_test_library name)
  snug_library(${name} ${ARGN})
  snug_compile_as_test(snug_${name})
endfunction()

# snug_program(NAME LIBRARY...) builds main.cc into bin/snug-NAME.
function(snug_program name)
  add_executable(snug-${name} main.cc)
  target_link_libraries(snug-${name} PRIVATE snug_conventions ${ARGN})
  target_precompile_headers(snug-${name} REUSE_FROM snug_headers)
  set_target_properties(snug-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

# Stops the build if TARGET links FORBIDDEN, directly or through other libraries.
function(snug_forbid_linking target forbidden)
  if(NOT TARGET ${forbidden})
    message(FATAL_ERROR "${forbidden} is not a target")
  endif()
  set(waiting ${target})
  while(waiting)
    list(POP_FRONT waiting each)
    get_target_property(libraries ${each} LINK_LIBRARIES)
    # Only our own libraries can lead to another of ours.
    list(FILTER libraries INCLUDE REGEX "^snug(::|_)")
    list(TRANSFORM libraries REPLACE "^snug::" "snug_")
    if(forbidden IN_LIST libraries)
      message(FATAL_ERROR "${target} must not link ${forbidden}, but ${each} does")
    endif()
    list(APPEND waiting ${libraries})
    list(REMOVE_DUPLICATES waiting)
  endwhile()
endfunction()

add_custom_target(tests)

# snug_test(NAME [LABEL label] SOURCES ... LINK ...) adds one test program to the target `tests`.
function(snug_test name)
  cmake_parse_arguments(ARG "" "LABEL" "SOURCES;LINK" ${ARGN})
  if(NOT ARG_LABEL)
    set(ARG_LABEL unit)
  endif()
  add_executable(${name}_test EXCLUDE_FROM_ALL ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE snug_conventions ${ARG_LINK} GTest::gmock_main)
  snug_compile_as_test(${name}_test)
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES LABELS ${ARG_LABEL} TIMEOUT 900)
endfunction()
