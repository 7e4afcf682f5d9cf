# Tests of workloads/.

impel_add_test(trace_test SOURCES trace_test.cc LIBRARIES impel_trace zstd)
target_compile_definitions(trace_test PRIVATE IMPEL_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
impel_add_test(compare_test SOURCES compare_test.cc ramp_test.cc steps_test.cc LIBRARIES impel_tracking impel_ramp)
impel_add_pytests()

add_library(faulty_runtime MODULE faulty_runtime.cc)
target_link_libraries(faulty_runtime PRIVATE impel ${CMAKE_DL_LIBS})
set_target_properties(faulty_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

impel_add_test(engine_test SOURCES input_test.cc turns_test.cc worker_test.cc LIBRARIES impel_compare impel_plan)
target_compile_definitions(engine_test PRIVATE IMPEL_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures"
                                               IMPEL_FAULTY_RUNTIME="$<TARGET_FILE:faulty_runtime>")
add_dependencies(engine_test impel-worker faulty_runtime)
