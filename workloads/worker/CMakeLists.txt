# The process that a run happens in. It links no runtime: only the headers are used, for their signatures.
add_executable(
  impel-worker
  bodies.cc cache_observer.cc channel.cc crew.cc generation.cc generations.cc library.cc main.cc messenger.cc
  options.cc session.cc tokens.cc troupe.cc
  roles/associators.cc roles/class_makers.cc roles/method_changers.cc roles/sender.cc roles/synchronizers.cc
  roles/weak_referrers.cc)
target_include_directories(impel-worker PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(impel-worker PRIVATE impel_plan impel_result ${CMAKE_DL_LIBS})

add_library(impel-bare-jump MODULE bare_jump.cc)
target_compile_options(impel-bare-jump PRIVATE -O2) # unoptimised, its jump would be a call

set_target_properties(impel-worker impel-bare-jump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR}
                                                              LIBRARY_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
add_dependencies(impel-worker impel-bare-jump)
install(TARGETS impel-worker impel-bare-jump DESTINATION libexec/impel)
