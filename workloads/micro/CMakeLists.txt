find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)

add_executable(impel-micro cache.cc class_graph.cc classes.cc main.cc objects.cc scale.cc sends.cc side_by_side.cc
                           suite.cc ../worker/bodies.cc ../worker/library.cc ../worker/tokens.cc)
target_include_directories(impel-micro PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(impel-micro PRIVATE impel_compare impel_scenario benchmark::benchmark CLI11::CLI11 ${CMAKE_DL_LIBS})
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0) # optimising CLI11 takes long
set_target_properties(impel-micro PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
add_dependencies(impel-micro impel-bare-jump)
install(TARGETS impel-micro DESTINATION libexec/impel)
