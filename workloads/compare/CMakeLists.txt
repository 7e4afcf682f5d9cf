find_package(Boost 1.81 REQUIRED)
find_package(TBB REQUIRED)

add_library(impel_compare STATIC baseline.cc compare.cc documents.cc metrics.cc plan.cc statistics.cc collector.cc)
target_link_libraries(impel_compare PUBLIC impel_run PRIVATE Boost::headers TBB::tbb)
if(IMPEL_SANITIZER MATCHES thread)
  target_compile_definitions(impel_compare PRIVATE IMPEL_THREAD_SANITIZER)
endif()
