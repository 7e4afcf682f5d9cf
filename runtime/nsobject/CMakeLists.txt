# libimpel-nsobject.so, and the flags that pkg-config and CMake give to the users of both libraries.
set(objc_flags -fobjc-runtime=gnustep-2.2 -fblocks -fexceptions)

# A project that has not enabled Objective-C gives .m files to its C compiler. gcc knows only the last flag.
set(takes_objc_flags
    "$<OR:$<COMPILE_LANGUAGE:OBJC,OBJCXX>,$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>")
target_compile_options(impel INTERFACE "$<${takes_objc_flags}:${objc_flags}>" $<$<COMPILE_LANGUAGE:C,CXX>:-fexceptions>)
# impel.pc.in says why.
target_link_libraries(impel INTERFACE gcc_s)
# On Linux, CMake gives a run path to programs in other languages but not to these.
target_link_options(impel INTERFACE "$<$<LINK_LANGUAGE:OBJC,OBJCXX>:-Wl,-rpath,$<TARGET_FILE_DIR:impel::impel>>")

# The files find the prefix from their own place, so an installation can be moved.
list(JOIN objc_flags " " IMPEL_OBJC_FLAGS)
configure_file(../impel.pc.in impel.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/impel.pc DESTINATION lib/pkgconfig)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(STATUS "libimpel-nsobject is left out: only clang can compile it")
  return()
endif()

find_path(IMPEL_FFI_HEADERS ffi.h REQUIRED)
find_library(IMPEL_FFI_LIBRARY ffi REQUIRED)

# CMake gives .m and .mm files to the C and C++ compilers, which is where clang wants them.
set(CMAKE_UNITY_BUILD OFF)
add_library(
  impel_nsobject SHARED
  NSException.mm
  NSInvocation.mm
  NSMethodSignature.mm
  NSObject.mm
  NSString.mm
  call_layout.cc
  ffi_types.cc
  runtime_classes.mm)
add_library(impel::nsobject ALIAS impel_nsobject)
set_target_properties(
  impel_nsobject
  PROPERTIES OUTPUT_NAME impel-nsobject
             EXPORT_NAME nsobject
             VERSION ${PROJECT_VERSION}
             SOVERSION 0
             INSTALL_RPATH $ORIGIN)
target_include_directories(impel_nsobject PRIVATE ..)
target_compile_options(impel_nsobject PRIVATE -Wno-unused-parameter -idirafter${IMPEL_FFI_HEADERS})
target_link_libraries(impel_nsobject PUBLIC impel PRIVATE ${IMPEL_FFI_LIBRARY})
target_link_options(impel_nsobject PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

configure_file(impel-nsobject.pc.in impel-nsobject.pc @ONLY)
install(TARGETS impel_nsobject EXPORT impel LIBRARY DESTINATION lib)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/impel-nsobject.pc DESTINATION lib/pkgconfig)
