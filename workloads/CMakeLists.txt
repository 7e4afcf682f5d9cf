# What is run and how it is measured. No sockets, no Prometheus.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(impel_input STATIC input/duration.cc input/spelling.cc)
target_include_directories(impel_input PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(impel_input PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

add_subdirectory(trace)
add_subdirectory(record)
add_subdirectory(measure)
add_subdirectory(scenario)
add_subdirectory(run)
add_subdirectory(plan)
add_subdirectory(worker)

add_subdirectory(compare)
add_subdirectory(micro)
add_subdirectory(stress)
