add_library(impel_measure STATIC histogram.cc)
target_link_libraries(impel_measure PUBLIC impel_input)
