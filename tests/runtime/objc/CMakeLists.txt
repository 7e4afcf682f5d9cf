# The language's semantics, in Objective-C. check.h is the harness.
add_compile_options(-O1 -Wno-unused-parameter -Wno-for-loop-analysis -Wno-objc-protocol-method-implementation)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
link_libraries(impel_nsobject Threads::Threads ${CMAKE_DL_LIBS})

add_library(objc_check OBJECT check.m ../harness.c)

# impel_add_objc_test(NAME source...)
function(impel_add_objc_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE objc_check)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON LINKER_LANGUAGE CXX)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_library(objc_plugin MODULE plugin.m)
add_library(objc_early_plugin MODULE early_plugin.m)

file(GLOB sources CONFIGURE_DEPENDS *_test.m *_test.mm)
impel_add_objc_test(objc_test ${sources} plain_cxx.cc)
add_dependencies(objc_test objc_plugin objc_early_plugin)
set_source_files_properties(arc_test.m PROPERTIES COMPILE_OPTIONS -fobjc-arc)
# The ABI has the runtime call a C++ property's copy helper through void pointers, whatever type the compiler gave it.
set_source_files_properties(cxx_test.mm PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
set_source_files_properties(
  loading_test.m PROPERTIES COMPILE_DEFINITIONS
                            "PLUGIN=\"$<TARGET_FILE:objc_plugin>\";EARLY_PLUGIN=\"$<TARGET_FILE:objc_early_plugin>\"")

# Code that looks a method up and then calls it, where the rest calls objc_msgSend.
impel_add_objc_test(objc_legacy_dispatch_test sends_test.m)
target_compile_options(objc_legacy_dispatch_test PRIVATE "SHELL:-Xclang -fobjc-dispatch-method=legacy")

# The exception tests again, in a program that uses libc++ while the libraries were built with libstdc++. The
# first C++ runtime and the first unwinder in link order serve the whole process.
if(NOT IMPEL_SANITIZER AND NOT CMAKE_CROSSCOMPILING)
  foreach(unwinder unwind gcc_s)
    set(name objc_libcxx_${unwinder}_test)
    impel_add_objc_test(${name} cxx_test.mm plain_cxx.cc exceptions_test.m boxing_test.m nsobject_test.m)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-stdlib=libc++>)
    target_link_options(${name} PRIVATE -stdlib=libc++ -l${unwinder})
  endforeach()
  target_compile_definitions(objc_libcxx_unwind_test PRIVATE LLVM_UNWINDER)
endif()

# test_gdb.py compiles this itself. Here it gets the warnings, and the linter gets its flags.
add_library(debugged OBJECT debugged.m)
target_link_libraries(debugged PRIVATE impel_nsobject)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
if(IMPEL_TOOLS AND NOT IMPEL_SANITIZER)
  impel_add_pytests()
  # It loads a runtime itself.
  add_executable(lookups_alone lookups_alone.c)
  set_target_properties(lookups_alone PROPERTIES LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS}" ENABLE_EXPORTS ON)
endif()
