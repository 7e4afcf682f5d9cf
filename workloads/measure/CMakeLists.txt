add_library(impel_measure STATIC histogram.cc machine.cc system_files.cc timer.cc)
target_link_libraries(impel_measure PUBLIC impel_input)
