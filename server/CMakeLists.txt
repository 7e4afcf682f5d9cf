# The impel program.
find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

# Everything but the commands, so that tests can link it.
add_library(
  impel_server STATIC
  api/guard.cc
  api/json_body.cc
  api/orders.cc
  api/router.cc
  api/routes.cc
  api/run_body.cc
  catalog.cc
  cli/interrupt.cc
  cli/limit_options.cc
  cli/output.cc
  cli/parser.cc
  cli/progress.cc
  cli/stress_report.cc
  cli/summary.cc
  cli/table.cc
  cli/token.cc
  cli/units.cc
  client/event_parser.cc
  client/remote.cc
  http/address.cc
  http/event_feed.cc
  http/http_client.cc
  http/http_server.cc
  http/message.cc
  log.cc
  metrics/run_metrics.cc
  metrics/series.cc
  metrics/server_metrics.cc
  queue/comparison_job.cc
  queue/run_job.cc
  queue/run_queue.cc
  queue/timeline.cc
  store/data_directory.cc
  store/files.cc
  store/run_record.cc
  store/run_store.cc
  store/trace_store.cc)
file(GLOB live_page CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dashboards/live/*.*)
impel_embed(impel_server served_files ${live_page} ${CHART_JS} api/openapi.yaml)
target_compile_definitions(impel_server PUBLIC IMPEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(impel_server PUBLIC impel_compare impel_run impel_trace PkgConfig::prometheus PRIVATE Boost::headers
                                                                                              CLI11::CLI11)
# These take no time to run, and a lot to optimise.
set_source_files_properties(cli/parser.cc http/http_client.cc PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(http/http_server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # keeps Beast apart

add_subdirectory(report)

add_executable(
  impel_program
  commands/compare.cc
  commands/exec.cc
  commands/history.cc
  commands/list.cc
  commands/record.cc
  commands/run.cc
  commands/serve.cc
  commands/stress.cc
  main.cc)
set_target_properties(impel_program PROPERTIES OUTPUT_NAME impel RUNTIME_OUTPUT_DIRECTORY ${IMPEL_BIN_DIR})
target_link_libraries(impel_program PRIVATE impel_record impel_report impel_server impel_stress)
add_dependencies(impel_program impel impel-worker)
install(TARGETS impel_program RUNTIME DESTINATION bin)
