add_dependencies(impel_stress impel-stress)

# The process that one scenario runs in. Like impel-worker, it links no runtime.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS worker/*.cc)
add_executable(impel-stress ${sources})
target_link_libraries(impel-stress PRIVATE impel_subject impel_measure impel_process)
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
