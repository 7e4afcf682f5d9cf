# libFuzzer targets for what Impel parses itself. They run under the asan preset; other presets only compile them.
add_library(fuzz_entry OBJECT entry.cc)
target_link_libraries(fuzz_entry PUBLIC impel_input)
if(IMPEL_SANITIZER MATCHES address)
  set(fuzzing ON)
  foreach(parser impel_input impel_scenario impel_trace)
    target_compile_options(${parser} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  set_property(SOURCE ../../server/http/orders.cc TARGET_DIRECTORY impel_http
               APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

# add_fuzzer(NAME RUNS [SOURCES file...] [LIBRARIES target...]). New inputs go to the first folder, in the build tree.
function(add_fuzzer name runs)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES")
  if(fuzzing)
    add_executable(fuzz_${name} ${name}.cc ${arg_SOURCES})
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=1024 corpus/${name}
                                       ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  else()
    add_library(fuzz_${name} OBJECT ${name}.cc)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/include)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_entry ${arg_LIBRARIES})
endfunction()

file(GLOB encoding_sources ${PROJECT_SOURCE_DIR}/runtime/encoding/*.cc)
add_fuzzer(duration 20000)
add_fuzzer(encoding 200000 SOURCES ${encoding_sources})
add_fuzzer(request 20000 LIBRARIES impel_http)
add_fuzzer(trace 30000 LIBRARIES impel_trace zstd)
