#pragma once

#include <optional>
#include <string>

namespace impel {

// The bearer token in `file`, or else in IMPEL_TOKEN, if there is one. Throws InputError.
[[nodiscard]] std::optional<std::string> find_token(const std::optional<std::string>& file);

// `text` without the space around it, if that can go in a header. Throws InputError, naming `source`.
[[nodiscard]] std::string checked_token(std::string text, const std::string& source);

}  // namespace impel
