# Tests of what is shipped.
impel_add_pytests()

# Built here too, so that the compiler's warnings and the linters reach it.
add_executable(package_consumer consumer/main.c)
target_link_libraries(package_consumer PRIVATE impel)
