cmake_minimum_required(VERSION 3.25)
project(
  impel
  VERSION 0.3.0
  DESCRIPTION "An Objective-C runtime with a lock-free method cache, and a benchmark for such runtimes"
  LANGUAGES C CXX ASM)

option(IMPEL_TOOLS "Build the impel program and its workloads, not only the runtime" ${PROJECT_IS_TOP_LEVEL})
option(IMPEL_TESTS "Build the tests" OFF)
set(IMPEL_SANITIZER "" CACHE STRING "A value for -fsanitize=, such as thread")

include(cmake/Defaults.cmake)
include(cmake/Embed.cmake)

add_subdirectory(runtime)
if(IMPEL_TOOLS)
  add_subdirectory(workloads)
  add_subdirectory(server)
endif()
include(cmake/Package.cmake)
if(IMPEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
