add_library(impel_plan STATIC plan_scenario.cc plan_trace.cc)
target_link_libraries(impel_plan PUBLIC impel_scenario impel_trace)
