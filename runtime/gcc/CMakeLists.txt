# lib/impel/libobjc.so.4, the drop-in for GCC's runtime. abi/gcc_library.h says how it works with libimpel.so.
# Its folder is not one that the dynamic linker searches, so installing it displaces nothing.
file(GLOB sources CONFIGURE_DEPENDS *.cc *.S)
add_library(impel_gcc SHARED ${sources} ../base/fatal.cc ../exceptions/call_sites.cc)
target_include_directories(impel_gcc PRIVATE ..)
target_compile_options(impel_gcc PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-plt;-fno-semantic-interposition>")
target_link_libraries(impel_gcc PRIVATE impel)
target_link_options(impel_gcc PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../exports.map)
set_target_properties(
  impel_gcc
  PROPERTIES OUTPUT_NAME objc
             SUFFIX .so.4
             LIBRARY_OUTPUT_DIRECTORY ${drop_in}
             INSTALL_RPATH $ORIGIN/..
             BUILD_WITH_INSTALL_RPATH ON
             CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON)
install(TARGETS impel_gcc LIBRARY DESTINATION lib/impel)
