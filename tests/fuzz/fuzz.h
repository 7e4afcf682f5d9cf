// What the libFuzzer targets share. Each defines fuzz(), which may throw InputError and nothing else.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace impel {

void fuzz(std::string_view input);

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected: %s\n", what);
  std::abort();
}

}  // namespace impel
