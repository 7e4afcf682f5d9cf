# libimpel.so. Knows nothing of the rest of the project. A folder includes only those listed before it.
set(layers abi base rcu encoding selectors cache cache/policies profile classes dispatch objects
           introspection blocks exceptions language loader)

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "Impel runs on x86-64 and AArch64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# The library is marked as fit for CET or BTI only if all its objects are. abi/assembly.inc marks the assembly.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fcf-protection=full>)
elseif(NOT CMAKE_CXX_FLAGS MATCHES -mbranch-protection)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-mbranch-protection=bti>)
endif()

set(sources "")
foreach(layer IN LISTS layers)
  file(GLOB found CONFIGURE_DEPENDS ${layer}/*.cc ${layer}/*.S)
  list(APPEND sources ${found})
endforeach()
list(FILTER sources EXCLUDE REGEX "/send_[^/]*\\.S$")
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/dispatch/send_${CMAKE_SYSTEM_PROCESSOR}.S)

# Each file in cache/policies/ is a policy, and the default comes first.
file(GLOB policies CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cache/policies cache/policies/*.cc)
list(PREPEND policies adaptive.cc)
list(REMOVE_DUPLICATES policies)
list(TRANSFORM policies REPLACE "(.*)\\.cc" "IMPEL_POLICY(\\1)\n")
list(JOIN policies "" policies)
file(CONFIGURE OUTPUT generated/policy_list.inc CONTENT "${policies}")

# Only oneTBB's headers are used, so programs do not load its library.
find_path(IMPEL_TBB_HEADERS oneapi/tbb/concurrent_hash_map.h REQUIRED)

function(impel_compile_as_runtime name)
  target_include_directories(
    ${name}
    PUBLIC $<BUILD_INTERFACE:${impel_SOURCE_DIR}/runtime/include>
    PRIVATE ${impel_SOURCE_DIR}/runtime ${impel_BINARY_DIR}/runtime/generated)
  target_compile_definitions(${name} PRIVATE IMPEL_VERSION="${impel_VERSION}" __TBB_NO_IMPLICIT_LINKAGE
                                             $<$<BOOL:$<MAKE_C_IDENTIFIER:${IMPEL_SANITIZER}>>:IMPEL_CHECKED>)
  # Casting an IMP to its method's type is how it is called.
  target_compile_options(${name} PUBLIC $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:C,CXX>:-Wno-cast-function-type>>)
  target_compile_options(
    ${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-plt;-fno-semantic-interposition>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-idirafter${IMPEL_TBB_HEADERS}>")
  # Intel's cores from Skylake to Cascade Lake decode a jump afresh each time if it crosses a 32-byte boundary.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(
      ${name} PRIVATE "$<$<COMPILE_LANG_AND_ID:ASM,Clang>:-mbranches-within-32B-boundaries>"
                      "$<$<COMPILE_LANG_AND_ID:ASM,GNU>:-Wa,-mbranches-within-32B-boundaries>")
  endif()
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# impel_add_runtime(NAME TYPE [WITHOUT REGEX]) makes a library of the runtime's sources. The drop-in for GCC's runtime
# is made with it too, as are the tests' faulty runtimes.
set_property(GLOBAL PROPERTY IMPEL_RUNTIME_SOURCES ${sources})
function(impel_add_runtime name type)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" WITHOUT "")
  get_property(sources GLOBAL PROPERTY IMPEL_RUNTIME_SOURCES)
  if(arg_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "/runtime${arg_WITHOUT}")
  endif()
  add_library(${name} ${type} ${sources})
  impel_compile_as_runtime(${name})
  # A policy's author need not know the other files' names.
  list(FILTER sources INCLUDE REGEX /cache/policies/)
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

impel_add_runtime(impel SHARED)
add_library(impel::impel ALIAS impel)
set_target_properties(impel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# nodelete: threads keep pointing at the rseq descriptors.
target_link_options(impel PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Programs compare implementations with these, and one that is not position-independent has its own address for them.
target_link_options(impel PRIVATE LINKER:--export-dynamic-symbol=_objc_msgForward
                    LINKER:--export-dynamic-symbol=_objc_msgForward_stret)

# lib/impel/ holds the names under which programs built for libobjc2 look for their runtime.
set(drop_in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/impel)
file(MAKE_DIRECTORY ${drop_in})
foreach(name libobjc.so libobjc.so.4.6)
  file(CREATE_LINK ../libimpel.so.0 ${drop_in}/${name} SYMBOLIC)
  install(FILES ${drop_in}/${name} DESTINATION lib/impel)
endforeach()

# An empty library that claims libobjc2's name. If a program's DT_RPATH leads to the real one, `impel exec` preloads
# this with libimpel.so. The real one would otherwise be loaded too, and its constructors would write to our data.
file(CONFIGURE OUTPUT generated/empty.c CONTENT "typedef int nothing;\n")
add_library(impel_placeholder MODULE ${CMAKE_CURRENT_BINARY_DIR}/generated/empty.c)
target_link_options(impel_placeholder PRIVATE LINKER:-soname,libobjc.so.4.6)
set_target_properties(impel_placeholder PROPERTIES PREFIX "" OUTPUT_NAME libobjc2-placeholder UNITY_BUILD OFF
                                                   LIBRARY_OUTPUT_DIRECTORY ${drop_in})
install(TARGETS impel_placeholder LIBRARY DESTINATION lib/impel)

# gdb runs LIBRARY-gdb.py when it loads a library. It trusts what lies under /usr/share/gdb/auto-load, and follows
# this link to find that out.
set(gdb_script share/gdb/auto-load/impel/impel.py)
set(gdb_link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libimpel.so.${PROJECT_VERSION}-gdb.py)
configure_file(gdb/impel.py ${PROJECT_BINARY_DIR}/${gdb_script} COPYONLY)
file(CREATE_LINK ../${gdb_script} ${gdb_link} SYMBOLIC)
install(FILES gdb/impel.py DESTINATION share/gdb/auto-load/impel)
install(FILES ${gdb_link} DESTINATION lib)

# The headers get a folder of their own, so that they do not displace another runtime's.
install(TARGETS impel EXPORT impel LIBRARY DESTINATION lib INCLUDES DESTINATION include/impel)
install(DIRECTORY include/ DESTINATION include/impel)
# The impel program looks there when it compiles a user's policy.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include/impel SYMBOLIC)

add_subdirectory(gcc)
add_subdirectory(nsobject)
