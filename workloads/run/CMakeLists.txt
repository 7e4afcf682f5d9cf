# Requests, results, and the supervision of workers.
add_library(impel_run INTERFACE)
target_link_libraries(impel_run INTERFACE impel_measure)
