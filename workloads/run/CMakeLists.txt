# What a run is and what it ends with; shared with the worker.
add_library(impel_result STATIC result.cc sample.cc)
target_link_libraries(impel_result PUBLIC impel_measure)

# Requests, and the supervision of workers.
add_library(impel_run STATIC defaults.cc runtimes.cc supervisor.cc worker_process.cc workload.cc)
target_link_libraries(impel_run PUBLIC impel_result PRIVATE impel_scenario impel_trace)
set_property(SOURCE runtimes.cc PROPERTY COMPILE_DEFINITIONS IMPEL_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
