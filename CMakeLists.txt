cmake_minimum_required(VERSION 3.25)
# Left to itself, CMake would not optimise.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build")
  set(CMAKE_C_FLAGS_RELEASE -O2 CACHE STRING "The C compiler's flags in a release build")
  set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "The C++ compiler's flags in a release build")
endif()
project(
  impel
  VERSION 0.3.0
  DESCRIPTION "An Objective-C runtime with a lock-free method cache, and a benchmark for such runtimes"
  LANGUAGES C CXX ASM)

option(IMPEL_TOOLS "Build the impel program and its workloads, not only the runtime" ${PROJECT_IS_TOP_LEVEL})
option(IMPEL_TESTS "Build the tests" OFF)
set(IMPEL_SANITIZER "" CACHE STRING "A value for -fsanitize=, such as thread")

include(cmake/Compiler.cmake)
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
