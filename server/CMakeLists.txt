# The impel program.
find_package(CLI11 REQUIRED)

add_executable(
  impel_program
  cli/interrupt.cc
  cli/output.cc
  cli/parser.cc
  commands/list.cc
  main.cc
  store/files.cc)
set_target_properties(impel_program PROPERTIES OUTPUT_NAME impel RUNTIME_OUTPUT_DIRECTORY ${IMPEL_BIN_DIR})
target_include_directories(impel_program PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(impel_program PRIVATE IMPEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(impel_program PRIVATE CLI11::CLI11 impel_input)
# Parsing arguments takes no time, and optimising CLI11 takes a lot.
set_source_files_properties(cli/parser.cc PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS impel_program RUNTIME DESTINATION bin)
