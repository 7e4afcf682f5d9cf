# Tests of workloads/stress/.
impel_add_test(stress_test SOURCES stress_test.cc LIBRARIES impel_stress)
target_compile_definitions(stress_test PRIVATE IMPEL_STRESS_WORKER="$<TARGET_FILE:impel-stress>"
                                               IMPEL_LIBRARY="$<TARGET_FILE:impel>")
add_dependencies(stress_test impel)
if(IMPEL_SANITIZER)
  return() # it would catch the faults before the stress tool could
endif()
impel_add_pytests()
# Some races need two threads that are running at the same moment, which a busy machine seldom allows.
set_tests_properties(test_stress PROPERTIES RUN_SERIAL ON)

# Runtimes with one fault each, in lib/faulty/. They have the C++ probe, which can pause, and check lock order.
impel_add_runtime(impel_test_build OBJECT)
target_compile_definitions(impel_test_build PUBLIC IMPEL_TEST_BUILD IMPEL_CHECKED)
# Those marked REAL_ASSEMBLY have the shipped probe and its restartable sequences instead.
impel_add_runtime(impel_test_build_with_assembly OBJECT)
target_compile_definitions(impel_test_build_with_assembly PUBLIC IMPEL_TEST_BUILD)
function(add_faulty_runtime name fault mishap)
  cmake_parse_arguments(PARSE_ARGV 3 arg REAL_ASSEMBLY "" "")
  add_library(faulty-${name} MODULE faulty_runtime.cc)
  target_include_directories(faulty-${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  target_compile_definitions(faulty-${name} PRIVATE IMPEL_FAULT=${fault} IMPEL_MISHAP=${mishap}
                                                    IMPEL_REAL_ASSEMBLY=$<IF:$<BOOL:${arg_REAL_ASSEMBLY}>,true,false>)
  if(arg_REAL_ASSEMBLY)
    target_link_libraries(faulty-${name} PRIVATE impel_test_build_with_assembly)
  else()
    target_link_libraries(faulty-${name} PRIVATE impel_test_build)
  endif()
  target_link_options(faulty-${name} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
  set_target_properties(faulty-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/faulty)
endfunction()
add_faulty_runtime(no-fault kNone kNone)
add_faulty_runtime(no-grace-period kNoGracePeriod kNone)
add_faulty_runtime(stale-fill kStaleFill kNone)
add_faulty_runtime(subclasses-not-invalidated kSubclassesNotInvalidated kNone)
add_faulty_runtime(category-in-pieces kCategoryInPieces kNone)
add_faulty_runtime(get-without-retain kGetWithoutRetain kNone)
add_faulty_runtime(weak-load-race kWeakLoadRace kNone)
add_faulty_runtime(exchange-in-two-steps kExchangeInTwoSteps kNone)
add_faulty_runtime(weak-pin-outlives-monitor kWeakPinOutlivesMonitor kNone)
add_faulty_runtime(lost-wake-up kLostWakeUp kNone)
add_faulty_runtime(miss-waits-for-lock kMissWaitsForLock kNone)
add_faulty_runtime(no-fault-in-assembly kNone kNone REAL_ASSEMBLY)
add_faulty_runtime(no-membarrier kNoMembarrier kNone REAL_ASSEMBLY)
add_faulty_runtime(leak kNone kLeak)
add_faulty_runtime(hang kNone kHang)
add_faulty_runtime(crash kNone kCrash)
