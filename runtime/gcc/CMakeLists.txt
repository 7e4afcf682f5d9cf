# lib/impel/libobjc.so.4, the drop-in for GCC's runtime. It is a whole runtime: the common sources under the rules of
# abi/rules.h, and this folder. Its own folder is not one that the dynamic linker searches, so installing it
# displaces nothing.
impel_add_runtime(impel_gcc_common OBJECT WITHOUT "/(blocks/|loader/libobjc2_|exceptions/(cxx_abi|personalities|throw))")
# This folder defines these calls again, so the common ones get other names.
foreach(
  name IN
  ITEMS class_addIvar class_addMethod class_addProtocol class_conformsToProtocol class_copyIvarList
        class_copyMethodList class_copyProtocolList class_createInstance class_getClassMethod class_getClassVariable
        class_getInstanceMethod class_getInstanceVariable class_replaceMethod method_copyArgumentType
        method_copyReturnType method_getArgumentType method_getReturnType objc_allocateClassPair objc_disposeClassPair
        objc_getClassList objc_registerClassPair object_copy object_dispose object_getClassName
        object_getInstanceVariable object_setClass protocol_conformsToProtocol protocol_copyMethodDescriptionList
        protocol_copyPropertyList protocol_copyProtocolList protocol_getMethodDescription protocol_getName
        protocol_getProperty protocol_isEqual sel_getUid sel_registerName)
  target_compile_definitions(impel_gcc_common PRIVATE ${name}=common_${name})
endforeach()
target_compile_definitions(impel_gcc_common PUBLIC IMPEL_GCC_ABI)
target_compile_options(impel_gcc_common PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-ffunction-sections;-fdata-sections>")

file(GLOB sources CONFIGURE_DEPENDS *.cc *.S)
add_library(impel_gcc SHARED ${sources})
impel_compile_as_runtime(impel_gcc)
target_link_libraries(impel_gcc PRIVATE impel_gcc_common)
target_link_options(impel_gcc PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(
  impel_gcc
  PROPERTIES OUTPUT_NAME objc
             SUFFIX .so.4
             LIBRARY_OUTPUT_DIRECTORY ${drop_in}
             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
             # Its users include GCC's headers.
             INTERFACE_INCLUDE_DIRECTORIES "")
install(TARGETS impel_gcc LIBRARY DESTINATION lib/impel)

file(CREATE_LINK ../../${gdb_script} ${drop_in}/libobjc.so.4-gdb.py SYMBOLIC)
install(FILES ${drop_in}/libobjc.so.4-gdb.py DESTINATION lib/impel)
