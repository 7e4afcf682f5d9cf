# A runtime loaded with dlopen. No runtime is linked: only the headers are used, for their signatures.
add_library(impel_library STATIC bodies.cc library.cc)
target_include_directories(impel_library PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(impel_library PUBLIC impel_input ${CMAKE_DL_LIBS})

# The process that a run happens in.
add_executable(
  impel-worker
  cache_observer.cc channel.cc crew.cc generation.cc generations.cc main.cc messenger.cc
  options.cc session.cc tokens.cc troupe.cc
  roles/associators.cc roles/class_makers.cc roles/method_changers.cc roles/sender.cc roles/synchronizers.cc
  roles/weak_referrers.cc)
target_link_libraries(impel-worker PRIVATE impel_library impel_plan impel_result)

add_library(impel-bare-jump MODULE bare_jump.cc)
target_compile_options(impel-bare-jump PRIVATE -O2) # unoptimised, its jump would be a call

set_target_properties(impel-worker impel-bare-jump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR}
                                                              LIBRARY_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
add_dependencies(impel-worker impel-bare-jump)
install(TARGETS impel-worker impel-bare-jump DESTINATION libexec/impel)
