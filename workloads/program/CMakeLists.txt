# What stands between `impel compare` and a user's program.
file(GLOB sources CONFIGURE_DEPENDS launcher/*.cc)
add_executable(impel-launcher ${sources})
target_link_libraries(impel-launcher PRIVATE impel_measure impel_process)

# It is loaded into programs that were built without a sanitizer, and needs only the C library.
add_library(impel-audit MODULE audit/audit.cc)
target_include_directories(impel-audit PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(impel-audit PRIVATE -fno-sanitize=all -fno-exceptions)
target_link_options(impel-audit PRIVATE -fno-sanitize=all LINKER:--as-needed)

set_target_properties(impel-launcher impel-audit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR}
                                                            LIBRARY_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
add_dependencies(impel_programs impel-launcher impel-audit)
install(TARGETS impel-launcher impel-audit DESTINATION libexec/impel)
