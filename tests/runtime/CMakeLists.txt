# Tests of runtime/.
file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
list(FILTER sources EXCLUDE REGEX x86_sends_test.cc)
impel_add_test(runtime_test SOURCES ${sources} LIBRARIES impel)
add_test(NAME runtime_test_epoch COMMAND runtime_test)
set_tests_properties(runtime_test_epoch PROPERTIES ENVIRONMENT IMPEL_RCU=epoch)
add_subdirectory(objc)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT IMPEL_SANITIZER)
  target_sources(runtime_test PRIVATE x86_sends_test.cc)
  # The sends as they were assembled, which start-up otherwise rewrites.
  add_executable(without_writable_code without_writable_code.c)
  foreach(name runtime_test objc_test)
    add_test(NAME ${name}_hardened COMMAND without_writable_code $<TARGET_FILE:${name}>)
  endforeach()
endif()
