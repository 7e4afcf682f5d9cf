# Tests of workloads/.

impel_add_test(trace_test SOURCES trace_test.cc LIBRARIES impel_trace zstd)
target_compile_definitions(trace_test PRIVATE IMPEL_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
impel_add_test(compare_test SOURCES compare_test.cc LIBRARIES impel_compare)
impel_add_pytest(test_micro.py)
