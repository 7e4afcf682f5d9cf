# The impel program.
find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

# Everything but the commands, so that tests can link it.
add_library(
  impel_server STATIC
  http/guard.cc
  http/json_body.cc
  http/orders.cc
  http/router.cc
  http/routes.cc
  http/run_body.cc
  service/catalog.cc
  cli/interrupt.cc
  cli/limit_options.cc
  cli/output.cc
  cli/parser.cc
  cli/progress.cc
  report/stress_report.cc
  report/run_summary.cc
  base/text.cc
  cli/token.cc
  base/units.cc
  http/event_parser.cc
  http/remote.cc
  http/address.cc
  service/event_feed.cc
  http/http_client.cc
  http/http_server.cc
  http/message.cc
  base/log.cc
  service/run_metrics.cc
  service/series.cc
  service/server_metrics.cc
  service/comparison_job.cc
  service/run_job.cc
  service/run_queue.cc
  service/timeline.cc
  service/data_directory.cc
  base/files.cc
  service/run_record.cc
  service/run_store.cc
  service/trace_store.cc)
file(GLOB live_page CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dashboards/live/*.*)
impel_embed(impel_server served_files ${live_page} ${CHART_JS} http/openapi.yaml)
target_compile_definitions(impel_server PUBLIC IMPEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(impel_server PUBLIC impel_compare impel_run impel_trace PkgConfig::prometheus PRIVATE Boost::headers
                                                                                              CLI11::CLI11)
# These take no time to run, and a lot to optimise.
set_source_files_properties(cli/parser.cc http/http_client.cc PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(http/http_server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # keeps Beast apart

add_subdirectory(report)

add_executable(
  impel_program
  cli/compare.cc
  cli/exec.cc
  cli/history.cc
  cli/list.cc
  cli/record.cc
  cli/run.cc
  cli/serve.cc
  cli/stress.cc
  cli/main.cc)
set_target_properties(impel_program PROPERTIES OUTPUT_NAME impel RUNTIME_OUTPUT_DIRECTORY ${IMPEL_BIN_DIR})
target_link_libraries(impel_program PRIVATE impel_record impel_report impel_server impel_stress)
add_dependencies(impel_program impel impel-worker)
install(TARGETS impel_program RUNTIME DESTINATION bin)
