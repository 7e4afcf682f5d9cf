# Says at once if the compiler will not do. gcc builds all but libimpel-nsobject, one stress scenario and the tests.
set(oldest_Clang 19)
set(oldest_GNU 12)
set(compiler ${CMAKE_CXX_COMPILER_ID})
if(IMPEL_TESTS AND NOT compiler STREQUAL "Clang")
  set(needed "Impel's tests need clang ${oldest_Clang} or later")
elseif(IMPEL_TOOLS AND NOT CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL "${oldest_${compiler}}")
  set(needed "Impel needs clang ${oldest_Clang} or gcc ${oldest_GNU}, or a later one")
else()
  return()
endif()
message(FATAL_ERROR "${needed}, and ${CMAKE_CXX_COMPILER} is ${compiler} ${CMAKE_CXX_COMPILER_VERSION}. Try:\n"
                    "  cmake --fresh -B build -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19")
