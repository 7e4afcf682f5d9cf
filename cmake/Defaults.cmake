# Settings for every target. The build tree is laid out as an installed one, so programs find their
# parts the same way in both: bin/impel, lib/libimpel.so, lib/impel/, libexec/impel/.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(IMPEL_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(IMPEL_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/impel)

# Most of a file's compile and lint time goes to the libraries' headers, so a target's files are compiled as one.
# Names in unnamed namespaces must therefore differ within a target, which .ci/name_clashes.py checks.
# Folders of Objective-C turn this off.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wthread-safety>")
if(IMPEL_SANITIZER)
  add_compile_options(-fsanitize=${IMPEL_SANITIZER} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${IMPEL_SANITIZER})
endif()

find_package(Threads REQUIRED)

# add_layer(FOLDER LIBRARY...) makes the library impel_FOLDER of the folder's sources.
function(add_layer folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(impel_${folder} STATIC ${sources})
  target_link_libraries(impel_${folder} PUBLIC ${ARGN})
endfunction()
