# Tests of what is shipped.
impel_add_pytests()

# Built here too, so that the compiler's warnings and the linters reach them.
add_executable(package_consumer consumer/main.c)
target_link_libraries(package_consumer PRIVATE impel)
add_library(package_language OBJECT consumer/language.m)
target_compile_options(package_language PRIVATE -fobjc-arc)
target_link_libraries(package_language PRIVATE impel)
set_target_properties(package_language PROPERTIES UNITY_BUILD OFF)
