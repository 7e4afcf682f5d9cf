// Matching the names that people type.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace impel {

// `text` in lower case, without the spaces around it.
[[nodiscard]] std::string folded(std::string_view text);

// The same for a number with a unit. Either letter mu becomes "u", and a no-break or thin space a plain one.
[[nodiscard]] std::string folded_quantity(std::string_view text);

// `text` in quotes for a message: cut if it is long, with control characters and stray bytes escaped.
[[nodiscard]] std::string in_quotes(std::string_view text);

// The candidate that the fewest edits turn `word` into; empty if none is near.
[[nodiscard]] std::string nearest_spelling(std::string_view word, std::span<const std::string> candidates);

// unknown policy "rehsh"; did you mean "rehash"? (choices: adaptive, rehash, ...)
[[nodiscard]] std::string unknown_name(std::string_view kind, std::string_view word,
                                       std::span<const std::string> candidates);

// The index of `word`, whatever its letter case and the spaces around it. Throws InputError(unknown_name()).
[[nodiscard]] std::size_t index_of_name(std::string_view kind, std::string_view word,
                                        std::span<const std::string> candidates);

}  // namespace impel
