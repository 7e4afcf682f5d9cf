# A recorded program looks for its libraries in this folder first. Unlike lib/impel it has no libobjc.so.4, so
# that a program built for GCC's runtime stays on it, and behaves as it does when it is not recorded.
set(folder lib/impel/record)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
foreach(name libobjc.so libobjc.so.4.6)
  file(CREATE_LINK ../${name} ${PROJECT_BINARY_DIR}/${folder}/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name} DESTINATION ${folder})
endforeach()

# The library that is preloaded into a program to record it.
add_library(impel-record MODULE preload/ledger.cc preload/program_hooks.cc preload/runtime_hooks.cc preload/send_log.cc
                                preload/spool_writer.cc)
target_include_directories(impel-record PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(impel-record PRIVATE Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(impel-record PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                                              CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# It is loaded into programs that were built without a sanitizer.
target_compile_options(impel-record PRIVATE -fno-sanitize=all)
target_link_options(impel-record PRIVATE -fno-sanitize=all)
add_dependencies(impel_record impel-record)
install(TARGETS impel-record LIBRARY DESTINATION ${folder})
