# impel_embed(TARGET FUNCTION FILE...) compiles files into TARGET, which then defines
#   std::span<const impel::EmbeddedFile> impel::FUNCTION();
# Each file is known by its name, without the folder.
function(impel_embed target function)
  set(definitions "")
  set(entries "")
  set(paths "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "${function}_${name}" symbol)
    string(APPEND definitions "IMPEL_EMBED(${symbol}, \"${file}\");\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_size}},\n")
    list(APPEND paths ${file})
  endforeach()
  # A compiler cache does not see through .incbin, so the source carries a digest of what it includes.
  set(digests "")
  foreach(path IN LISTS paths)
    file(SHA1 ${path} digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA1 digest "${digests}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})

  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
