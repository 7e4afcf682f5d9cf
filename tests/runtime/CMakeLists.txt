# Tests of runtime/.
impel_add_test(runtime_test SOURCES cache_test.cc objects_test.cc stopped_reader_test.cc LIBRARIES impel)
add_test(NAME runtime_test_epoch COMMAND runtime_test)
set_tests_properties(runtime_test_epoch PROPERTIES ENVIRONMENT IMPEL_RCU=epoch)
add_subdirectory(objc)
