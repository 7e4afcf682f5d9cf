# Built with the tests, which check what each prints.
foreach(example archiver association forwarding swizzling)
  add_executable(example_${example} ${example}.m)
  target_link_libraries(example_${example} PRIVATE impel_nsobject)
  target_compile_options(example_${example} PRIVATE -fobjc-arc -Wno-unused-parameter)
endforeach()
add_library(example_policy MODULE policy.c)
target_include_directories(example_policy PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
set_target_properties(example_policy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
