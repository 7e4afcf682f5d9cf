# It idles beside a user's program, so it is kept small: it needs no library of ours, and no sanitizer.
add_executable(signal-witness witness/main.cc)
target_include_directories(signal-witness PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(signal-witness PRIVATE -fno-sanitize=all)
target_link_options(signal-witness PRIVATE -fno-sanitize=all)
set_target_properties(signal-witness PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
add_dependencies(impel_process signal-witness)
install(TARGETS signal-witness DESTINATION libexec/impel)
