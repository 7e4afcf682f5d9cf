// How a choice of policy is written, which the runtime and the impel program must read alike.
#pragma once

#include <algorithm>
#include <string_view>

namespace impel::shared {

struct PolicySpelling {
  std::string_view name;      // without the spaces around it
  std::string_view settings;  // "initial=8:fill=0.5"
  bool is_file = false;
};

// A folder's name may hold a colon, but the file's may not.
inline PolicySpelling split_policy(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  // A slash after the first "=" of the settings belongs to a value.
  const std::size_t slash = text.substr(0, text.find('=', text.find(':'))).rfind('/');
  const std::size_t colon = std::min(text.find(':', slash == text.npos ? 0 : slash), text.size());
  std::string_view name = text.substr(0, colon);
  name.remove_prefix(std::min(name.find_first_not_of(kSpaces), name.size()));
  name = name.substr(0, name.find_last_not_of(kSpaces) + 1);
  return {name, text.substr(std::min(colon + 1, text.size())), name.find_first_of("/.") != name.npos};
}

}  // namespace impel::shared
