find_package(tomlplusplus REQUIRED)

add_library(impel_scenario STATIC document.cc fields.cc scenario.cc threshold.cc)
target_link_libraries(impel_scenario PUBLIC impel_measure PRIVATE tomlplusplus::tomlplusplus)

file(GLOB scenario_files CONFIGURE_DEPENDS ../scenarios/*.toml)
impel_embed(impel_scenario embedded_scenarios ${scenario_files})
