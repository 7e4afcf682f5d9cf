# The CMake package, for find_package(impel); and the Debian package and tarball, for cpack.
include(CMakePackageConfigHelpers)
install(EXPORT impel NAMESPACE impel:: FILE impel-config.cmake DESTINATION lib/cmake/impel)
write_basic_package_version_file(impel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/impel-config-version.cmake DESTINATION lib/cmake/impel)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/impel)
install(DIRECTORY docs examples DESTINATION share/doc/impel PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackagePermissions.cmake)
set(CPACK_PACKAGE_CONTACT "The Impel maintainers")
set(CPACK_PACKAGE_DESCRIPTION "The runtime is a drop-in for libobjc2. The impel program runs, compares, records and\nserves benchmarks of it and of other Objective-C runtimes.")
set(CPACK_PACKAGE_FILE_NAME impel-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack's own list would name the drop-in too, and other packages would come to need this one for GCC's runtime.
file(WRITE ${PROJECT_BINARY_DIR}/debian/shlibs
     "libimpel 0 impel (>= ${PROJECT_VERSION})\nlibimpel-nsobject 0 impel (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# GCC's runtime is loaded by name, as a peer to compare with. The certificates are for --server https://,
# and the compiler is for users' policies.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libobjc4, ca-certificates, gcc | c-compiler, libc6-dev")
include(CPack)
