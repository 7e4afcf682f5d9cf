find_package(Boost 1.81 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

add_library(impel_trace STATIC builder.cc compact_format.cc hierarchy.cc message_log.cc trace.cc)
target_link_libraries(impel_trace PUBLIC impel_input PRIVATE Boost::headers PkgConfig::zstd)

file(GLOB recordings CONFIGURE_DEPENDS ../traces/*.trace)
impel_embed(impel_trace embedded_traces ${recordings})
