# The reports of `impel compare`.
add_library(impel_report STATIC html.cc json.cc junit.cc markdown.cc outline.cc report.cc text.cc)
target_link_libraries(impel_report PUBLIC impel_server)
impel_embed(impel_report embedded_report_files page.css page.js ${CHART_JS})
