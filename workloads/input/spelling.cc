#include "workloads/input/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <numeric>
#include <vector>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

constexpr std::size_t kLongestWord = 80;

// Insertions, deletions, substitutions and swaps of neighbours each count as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string folded(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  std::string result{text.substr(0, text.find_last_not_of(kSpaces) + 1)};
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string folded_quantity(std::string_view text) {
  std::string plain{text};
  for (const auto& [typed, meant] :
       {std::pair{"\u00b5", "u"}, {"\u03bc", "u"}, {"\u00a0", " "}, {"\u2009", " "}, {"\u202f", " "}})
    boost::replace_all(plain, typed, meant);
  return folded(plain);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongestQuote = 200;
  return fmt::format("{:?}{}", text.substr(0, kLongestQuote), text.size() > kLongestQuote ? "..." : "");
}

std::string nearest_spelling(std::string_view word, std::span<const std::string> candidates) {
  const auto bare = [](std::string_view text) {
    return folded(text.substr(std::min(text.find_first_not_of('-'), text.size()), kLongestWord));
  };
  const std::string typed = bare(word);
  std::string nearest;
  std::pair least{SIZE_MAX, SIZE_MAX};
  for (const std::string& candidate : candidates) {
    const std::string name = bare(candidate);
    // An abbreviation or a longer form of the name counts as one edit.
    const bool shares_stem =
        std::min(name.size(), typed.size()) >= 3 && (name.starts_with(typed) || typed.starts_with(name));
    const std::size_t edits = edit_distance(typed, name), longer = std::max(name.size(), typed.size());
    const std::pair distance{shares_stem ? std::min<std::size_t>(edits, 1) : edits, edits};
    // Two edits can turn most short words into each other, so a short word is allowed two only if it begins
    // alike.
    const std::size_t allowed = std::max<std::size_t>(
        longer / 3, longer >= 5 && name.starts_with(typed.substr(0, 2)) ? 2 : longer > 1);
    if (distance.first <= allowed && distance < least)
      std::tie(nearest, least) = std::tie(candidate, distance);
  }
  return nearest;
}

std::string unknown_name(std::string_view kind, std::string_view word,
                         std::span<const std::string> candidates) {
  std::string message = fmt::format("unknown {} {}", kind, in_quotes(word));
  const std::string nearest = nearest_spelling(word, candidates);
  if (!nearest.empty()) message += fmt::format("; did you mean {}?", in_quotes(nearest));
  constexpr std::size_t kMostListed = 24;
  if (nearest.empty() ? !candidates.empty() : candidates.size() > 1 && candidates.size() <= kMostListed)
    message += fmt::format(" (choices: {})", fmt::join(candidates, ", "));
  return message;
}

std::size_t index_of_name(std::string_view kind, std::string_view word,
                          std::span<const std::string> candidates) {
  const auto found = std::ranges::find(candidates, folded(word), folded);
  if (found == candidates.end()) throw InputError{unknown_name(kind, word, candidates)};
  return found - candidates.begin();
}

}  // namespace impel
