# Tests of server/.
impel_add_pytests()
# The test compiles this itself, for each ABI. Here it gets the warnings, and the linter gets its flags.
add_library(recorded_program OBJECT programs/recorded.m)
target_link_libraries(recorded_program PRIVATE impel_nsobject)
set_target_properties(recorded_program PROPERTIES UNITY_BUILD OFF)
impel_add_test(server_test SOURCES server_test.cc LIBRARIES impel_http)
add_executable(watched_program programs/watched.c)
target_link_libraries(watched_program PRIVATE impel Threads::Threads)
add_executable(compared_program programs/compared.c)
target_link_libraries(compared_program PRIVATE impel Threads::Threads)
