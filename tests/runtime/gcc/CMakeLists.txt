# Objective-C for GCC's runtime, as clang compiles it, on the drop-in. test_both_runtimes.py compiles the same
# tests with gcc, and runs them on GCC's own runtime too, which shows that they expect what it does.
find_path(IMPEL_GCC_OBJC_HEADERS thr.h PATHS /usr/lib/gcc/*/*/include/objc NO_DEFAULT_PATH REQUIRED)
file(CREATE_LINK ${IMPEL_GCC_OBJC_HEADERS} ${CMAKE_CURRENT_BINARY_DIR}/objc SYMBOLIC)
include_directories(SYSTEM ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O1 -fobjc-runtime=gcc -fconstant-string-class=NXConstantString -fexceptions -fno-sanitize=function
                    -Wno-cast-function-type -Wno-unused-parameter -Wno-objc-protocol-method-implementation)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(gcc_plugin MODULE plugin/first.m plugin/second.m plugin/third.m)

file(GLOB sources CONFIGURE_DEPENDS *.m)
add_executable(gcc_abi_test ${sources} ../harness.c)
add_dependencies(gcc_abi_test gcc_plugin)
target_compile_definitions(gcc_abi_test PRIVATE PLUGIN="$<TARGET_FILE:gcc_plugin>")
target_link_libraries(gcc_abi_test PRIVATE impel_gcc Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(gcc_abi_test PROPERTIES ENABLE_EXPORTS ON LINKER_LANGUAGE CXX)
add_test(NAME gcc_abi_test COMMAND gcc_abi_test)
# The plug-in defines one of the program's classes again, on purpose.
set_tests_properties(gcc_abi_test PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_odr_violation=0)

if(IMPEL_TOOLS AND NOT IMPEL_SANITIZER)
  # differential.py builds these with gcc. They are compiled here for the warnings and the linters.
  file(GLOB sources CONFIGURE_DEPENDS differential/*.m)
  add_library(gcc_differential OBJECT ${sources})
  target_compile_options(gcc_differential PRIVATE -O0 -Wno-protocol)
  impel_add_pytests()
endif()
