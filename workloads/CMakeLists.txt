# What is run and how it is measured. No sockets, no Prometheus. .ci/layers.txt says which folder may use which.
foreach(package fmt nlohmann_json tomlplusplus TBB benchmark CLI11 PkgConfig)
  find_package(${package} REQUIRED)
endforeach()
find_package(Boost 1.81 REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# Not by add_layer(), because impel_base is the server's.
file(GLOB sources CONFIGURE_DEPENDS base/*.cc)
add_library(impel_files STATIC ${sources})
target_link_libraries(impel_files PUBLIC fmt::fmt Threads::Threads)
target_include_directories(impel_files PUBLIC ${PROJECT_SOURCE_DIR})
add_layer(input impel_files nlohmann_json::nlohmann_json Boost::headers PRIVATE tomlplusplus::tomlplusplus)
add_layer(measure impel_input)
add_layer(process impel_measure)
add_layer(model impel_measure)
target_compile_definitions(impel_model PUBLIC IMPEL_VERSION="${PROJECT_VERSION}")
add_layer(trace impel_input PRIVATE PkgConfig::zstd)
add_layer(scenario impel_model)
add_layer(plan impel_scenario impel_trace)
# No runtime is linked: only its headers are used, for their signatures.
add_layer(subject impel_input ${CMAKE_DL_LIBS})
target_include_directories(impel_subject PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
add_layer(run impel_process impel_scenario impel_trace)
target_compile_definitions(impel_run PRIVATE IMPEL_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
add_layer(profile impel_model impel_trace)
# Not by add_layer(), because impel_program is the program's own target.
file(GLOB sources CONFIGURE_DEPENDS program/*.cc)
add_library(impel_programs STATIC ${sources})
target_link_libraries(impel_programs PUBLIC impel_run impel_profile)
add_layer(record impel_programs impel_trace)
add_layer(stress impel_process)
add_layer(compare impel_programs PRIVATE TBB::tbb)
add_layer(tracking impel_compare)
add_layer(ramp impel_compare)
if(IMPEL_SANITIZER MATCHES thread)
  target_compile_definitions(impel_compare PRIVATE IMPEL_THREAD_SANITIZER)
endif()

file(GLOB recordings CONFIGURE_DEPENDS traces/*.trace)
impel_embed(impel_trace embedded_traces ${recordings})
file(GLOB scenario_files CONFIGURE_DEPENDS scenarios/*.toml)
impel_embed(impel_run embedded_scenarios ${scenario_files})

add_library(impel-bare-jump MODULE worker/bare_jump/bare_jump.cc)
target_compile_options(impel-bare-jump PRIVATE -O2) # unoptimised, its jump would be a call

file(GLOB sources CONFIGURE_DEPENDS worker/*.cc worker/roles/*.cc)
add_executable(impel-worker ${sources})
target_link_libraries(impel-worker PRIVATE impel_subject impel_plan impel_process)

file(GLOB sources CONFIGURE_DEPENDS micro/*.cc)
add_executable(impel-micro ${sources})
target_link_libraries(impel-micro PRIVATE impel_compare impel_subject benchmark::benchmark CLI11::CLI11)
set_source_files_properties(micro/main.cc PROPERTIES COMPILE_OPTIONS -O0) # optimising CLI11 takes long

add_dependencies(impel-worker impel-bare-jump)
add_dependencies(impel-micro impel-bare-jump)
set_target_properties(impel-worker impel-micro impel-bare-jump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR}
                                                                          LIBRARY_OUTPUT_DIRECTORY ${IMPEL_LIBEXEC_DIR})
install(TARGETS impel-worker impel-micro impel-bare-jump DESTINATION libexec/impel)

add_subdirectory(process)
add_subdirectory(program)
add_subdirectory(stress)
