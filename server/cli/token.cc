#include "server/cli/token.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "server/base/files.h"
#include "workloads/input/input_error.h"

namespace impel {

std::string checked_token(std::string text, const std::string& source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf", kSpaces = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of(kSpaces) + 1).erase(0, text.find_first_not_of(kSpaces));
  if (text.empty()) throw InputError(source + " holds no token");
  if (!std::ranges::all_of(text, [](unsigned char letter) { return std::isgraph(letter); })) {
    throw InputError(source + " must hold just the token: one word of printable ASCII");
  }
  return text;
}

std::optional<std::string> find_token(const std::optional<std::string>& file) {
  try {
    if (file) return checked_token(read_whole_file(*file), *file);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot read the token file {}: {}", *file, error.code().message()));
  }
  const char* variable = std::getenv("IMPEL_TOKEN");
  if (!variable || !*variable) return std::nullopt;
  return checked_token(variable, "IMPEL_TOKEN");
}

}  // namespace impel
