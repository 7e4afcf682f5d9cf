# The supervisor of `impel stress`.
add_library(impel_stress STATIC stress.cc turn.cc)
target_link_libraries(impel_stress PUBLIC impel_measure)
add_dependencies(impel_stress impel-stress)

# The process that one scenario runs in. Like impel-worker, it links no runtime.
add_executable(
  impel-stress
  worker/checking_sender.cc worker/class_tree.cc worker/interruptions.cc worker/main.cc worker/memory_watch.cc
  worker/racing_thread.cc worker/report.cc worker/round.cc worker/stressed_runtime.cc worker/tracked_objects.cc
  worker/races/classes.cc worker/races/compiled_categories.cc worker/races/initialize.cc worker/races/methods.cc
  worker/races/process.cc worker/races/scenarios.cc worker/races/self_counting.cc worker/races/synchronized.cc
  worker/races/values.cc worker/races/weak.cc worker/races/wrapping.cc)
target_link_libraries(impel-stress PRIVATE impel_library impel_measure)
set(installed impel-stress)

# One compiled category for each ABI. They find the runtime's functions in whichever one the worker loaded.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  foreach(abi gnustep-2.2 gcc)
    add_library(impel-category-${abi} MODULE worker/races/category.m)
    target_compile_options(impel-category-${abi} PRIVATE -fobjc-runtime=${abi} -fno-sanitize=all)
    target_link_options(impel-category-${abi} PRIVATE LINKER:-Bsymbolic)
    set_target_properties(impel-category-${abi} PROPERTIES LINKER_LANGUAGE C UNITY_BUILD OFF)
    add_dependencies(impel-stress impel-category-${abi})
    list(APPEND installed impel-category-${abi})
  endforeach()
endif()

set_target_properties(${installed} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR}
                                              LIBRARY_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
install(TARGETS ${installed} DESTINATION libexec/impel)
