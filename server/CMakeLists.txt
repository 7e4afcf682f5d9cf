# The impel program. .ci/layers.txt says which folder may use which.
find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.82)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

add_layer(base impel_model)
add_layer(report impel_base impel_tracking impel_ramp impel_stress impel_trace)
add_layer(service impel_base impel_report impel_programs impel_trace PkgConfig::prometheus)
add_layer(http impel_report impel_service Boost::headers PkgConfig::curl)
impel_embed(impel_report embedded_report_files report/page.css report/page.js report/tables.js ${CHART_JS})
file(GLOB live_page CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dashboards/live/*.*)
impel_embed(impel_http served_files ${live_page} ${CHART_JS} http/openapi.yaml)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cc)
add_executable(impel_program ${commands})
set_target_properties(impel_program PROPERTIES OUTPUT_NAME impel RUNTIME_OUTPUT_DIRECTORY ${IMPEL_BIN_DIR})
target_link_libraries(impel_program PRIVATE impel_http impel_record impel_report CLI11::CLI11)
add_dependencies(impel_program impel impel-worker)
install(TARGETS impel_program RUNTIME DESTINATION bin)

# The program writes its own man pages and completions.
if(NOT CMAKE_CROSSCOMPILING)
  set(share ${PROJECT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/bash-completion/completions ${share}/zsh)
  add_custom_command(
    TARGET impel_program
    POST_BUILD
    COMMAND impel_program help --man ${share}/man/man1
    COMMAND impel_program help --bash > ${share}/bash-completion/completions/impel
    COMMAND impel_program help --zsh > ${share}/zsh/_impel)
  install(DIRECTORY ${share}/man ${share}/bash-completion DESTINATION share)
  # Debian's zsh looks in the first under /usr, and in the second under /usr/local.
  install(FILES ${share}/zsh/_impel DESTINATION share/zsh/vendor-completions)
  install(FILES ${share}/zsh/_impel DESTINATION share/zsh/site-functions)
endif()

# CLI11 and Beast are slow to compile, so each stays in a unit of its own. The parser need not be optimised.
set_source_files_properties(cli/parser.cc PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(http/http_server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
