# Built with the tests, which check what each prints.
foreach(example archiver association forwarding swizzling)
  add_executable(example_${example} ${example}.m)
  target_link_libraries(example_${example} PRIVATE impel_nsobject)
  target_compile_options(example_${example} PRIVATE -fobjc-arc -Wno-unused-parameter)
endforeach()
