if(CMAKE_CROSSCOMPILING)
  # Debian's compiled GoogleTest is the build machine's, so compile its sources.
  block()
  set(CMAKE_CXX_FLAGS_RELEASE -O0)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL SYSTEM)
  endblock()
else()
  find_package(GTest REQUIRED)
endif()

# impel_add_test(NAME SOURCES file... LIBRARIES target...) builds and registers a GoogleTest program.
function(impel_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Optimising GoogleTest's macros takes longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# impel_add_pytest(FILE) registers a pytest file, which finds the build tree in IMPEL_BUILD.
function(impel_add_pytest file)
  cmake_path(GET file STEM name)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS program ENVIRONMENT
                                          "IMPEL_BUILD=${PROJECT_BINARY_DIR};IMPEL_SANITIZER=${IMPEL_SANITIZER}")
endfunction()

add_subdirectory(runtime)
if(IMPEL_TOOLS)
  add_subdirectory(workloads)
  add_subdirectory(server)
  add_subdirectory(dashboards)
  add_subdirectory(fuzz)
  add_subdirectory(stress)
endif()
if(IMPEL_TOOLS AND NOT IMPEL_SANITIZER)
  add_subdirectory(model)
  add_subdirectory(package)
endif()
