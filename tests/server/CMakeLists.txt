# Tests of server/.
impel_add_pytests()
# The tests compile these themselves, in several ways. Here they get the warnings, and the linter gets their flags.
add_library(compiled_by_tests OBJECT programs/recorded.m programs/profiled.m programs/altered_runtime.c
                                     programs/count_lookups.c)
target_link_libraries(compiled_by_tests PRIVATE impel_nsobject)
target_compile_definitions(compiled_by_tests PRIVATE WORSE_POLICY)
set_target_properties(compiled_by_tests PROPERTIES UNITY_BUILD OFF)
impel_add_test(server_test SOURCES answer_test.cc server_test.cc LIBRARIES impel_http)
add_executable(watched_program programs/watched.c)
target_link_libraries(watched_program PRIVATE impel Threads::Threads)
add_executable(compared_program programs/compared.c)
target_link_libraries(compared_program PRIVATE impel Threads::Threads)
# A runtime that is built with a sanitizer needs that sanitizer's C++ half in the program.
set_target_properties(watched_program compared_program PROPERTIES LINKER_LANGUAGE CXX)
