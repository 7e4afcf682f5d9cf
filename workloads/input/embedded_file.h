#pragma once

#include <string_view>

namespace impel {

// A file compiled into the program by impel_embed() in cmake/Embed.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace impel
