# A separate project that uses the runtime: installed, or fetched from IMPEL_SOURCE.
cmake_minimum_required(VERSION 3.25)
project(consumer C)
if(CMAKE_OBJC_COMPILER)
  enable_language(OBJC)
endif()

if(IMPEL_SOURCE)
  include(FetchContent)
  FetchContent_Declare(impel SOURCE_DIR ${IMPEL_SOURCE})
  FetchContent_MakeAvailable(impel)
else()
  find_package(impel 0.1 REQUIRED)
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE impel::impel)

add_executable(language language.m)
target_compile_options(language PRIVATE -fobjc-arc)
target_link_libraries(language PRIVATE impel::impel)
