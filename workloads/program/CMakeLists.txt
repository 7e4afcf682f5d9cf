# What stands between `impel compare` and a user's program.
file(GLOB sources CONFIGURE_DEPENDS launcher/*.cc)
add_executable(impel-launcher ${sources})
target_link_libraries(impel-launcher PRIVATE impel_measure impel_process)

# These are loaded into programs that were built without a sanitizer.
foreach(name audit starts)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(impel-${name} MODULE ${sources})
  target_include_directories(impel-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(impel-${name} PRIVATE -fno-sanitize=all -fno-exceptions -fno-threadsafe-statics)
  target_link_options(impel-${name} PRIVATE -fno-sanitize=all LINKER:--as-needed)
endforeach()
target_link_libraries(impel-starts PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(impel-starts PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

set(parts impel-launcher impel-audit impel-starts)
set_target_properties(${parts} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR} LIBRARY_OUTPUT_DIRECTORY
                                                                                        ${IMPEL_LIBEXEC_DIR})
add_dependencies(impel_programs ${parts})
install(TARGETS ${parts} DESTINATION libexec/impel)
