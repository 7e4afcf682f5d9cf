# Tests of runtime/.
file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
list(FILTER sources EXCLUDE REGEX "/x86_[^/]*$")
impel_add_test(runtime_test SOURCES ${sources} LIBRARIES impel)
add_test(NAME runtime_test_epoch COMMAND runtime_test)
set_tests_properties(runtime_test_epoch PROPERTIES ENVIRONMENT IMPEL_RCU=epoch)
add_subdirectory(gcc)
add_subdirectory(objc)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT IMPEL_SANITIZER)
  target_sources(runtime_test PRIVATE x86_sends_test.cc)
  # A program of its own, because a swizzle may visit every class, and the other tests leave thousands.
  impel_add_test(stepped_changes_test SOURCES x86_stepped_changes_test.cc LIBRARIES impel)
endif()
if(NOT IMPEL_SANITIZER)
  impel_add_pytests()
endif()
