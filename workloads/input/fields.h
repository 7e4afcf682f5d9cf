// The strict reader of what users write: scenarios, baselines and the bodies of requests.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workloads/input/document.h"
#include "workloads/input/units.h"

namespace impel {

// A key as it is matched: in lower case, with "_" for "-".
[[nodiscard]] std::string plain_key(std::string_view typed);

// Reads one table of a document. Keys match in any letter case, with "-" for "_", and a null counts as
// absent. Every fault is an InputError that names its place.
class Fields {
 public:
  using Names = std::vector<std::string>;
  using NumberParser = double (*)(std::string_view);

  // The top table. Refuses a key that is not among `known`. `canonical`, if given, receives each value that
  // is read, whether it was written or is a default.
  Fields(const Document& document, const Names& known, Json* canonical = nullptr)
      : Fields{document, *document.root, "", known, canonical} {}

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  // The length of the list at `key`, if it is one.
  [[nodiscard]] std::optional<std::size_t> length(const std::string& key) const;
  // The value as it was written, or null.
  const Json* take(const std::string& key);

  // For a double that is written in quotes. By default it is a fraction, such as "2%".
  void parse_numbers_with(NumberParser parse) { parse_number_ = parse; }

  // T is a bool, an unsigned type, a double, a name, a Duration, or an optional or a vector of these.
  template <typename T>
  T get(const std::string& key, T value = {}) {
    if (const Json* given = take(key)) convert(key, *given, value);
    return keep(key, std::move(value));
  }
  template <typename T>
  T require(const std::string& key) {
    if (!has(key)) throw_at(key, " is missing");
    return get<T>(key);
  }

  std::uint64_t integer(const std::string& key, std::uint64_t fallback, std::uint64_t low,
                        std::uint64_t high);
  // A list of `count`, or one integer that stands for all of them.
  std::vector<std::uint64_t> integers(const std::string& key, std::size_t count, std::uint64_t fallback,
                                      std::uint64_t low, std::uint64_t high);
  // If `high` is at most 1, it may be written as a percentage too.
  double number(const std::string& key, double fallback, double low, double high);
  // A number of bytes, or a size such as "64KiB".
  double size(const std::string& key);
  std::string line_of_text(const std::string& key, std::size_t longest);
  // An index into `names`; the first is the default.
  std::size_t choice(const std::string& key, const Names& names);
  Fields table(const std::string& key, const Names& known);
  // One empty table if the key is absent.
  std::vector<Fields> tables(const std::string& key, const Names& known);

  // Refuses any key that was given but never read. The message says that it has no effect, followed by
  // `circumstance`.
  void finish(const std::string& circumstance) const;
  [[noreturn]] void refuse(const std::string& key, const std::string& why) const {
    throw_at(key, ": " + why);
  }
  // "KEY must be EXPECTED, not VALUE", unless it `holds`.
  void expect(bool holds, const std::string& key, std::string_view expected, const Json& value) const;

 private:
  Fields(const Document& document, const Json& table, std::string path, const Names& known, Json* canonical);

  void convert(const std::string& key, const Json& given, bool& value) const;
  void convert(const std::string& key, const Json& given, double& value) const;
  void convert(const std::string& key, const Json& given, std::string& value) const;
  void convert(const std::string& key, const Json& given, Duration& value) const;
  template <std::unsigned_integral Whole>
  void convert(const std::string& key, const Json& given, Whole& value) const {
    value = whole_number(key, given, 0, std::numeric_limits<Whole>::max());
  }
  template <typename T>
  void convert(const std::string& key, const Json& given, std::optional<T>& value) const {
    convert(key, given, value.emplace());
  }
  template <typename T>
  void convert(const std::string& key, const Json& given, std::vector<T>& list) const {
    expect(given.is_array(), key, "a list", given);
    list.resize(given.size());
    for (std::size_t i = 0; i < list.size(); ++i) convert(fmt::format("{}[{}]", key, i), given[i], list[i]);
  }

  // Parses a string value in the same way as a flag's text.
  [[nodiscard]] auto parse_text(const std::string& key, const Json& given, auto parse) const;

  template <typename T>
  T keep(const std::string& key, T value) {
    if (canonical_) (*canonical_)[key] = value;
    return value;
  }
  [[nodiscard]] std::uint64_t whole_number(const std::string& key, const Json& value, std::uint64_t low,
                                           std::uint64_t high) const;
  [[nodiscard]] std::string path_of(const std::string& key) const;
  [[noreturn]] void throw_at(const std::string& key, const std::string& rest) const;

  const Document* document_;
  const Json* table_;
  Json* canonical_;
  std::string path_;
  std::map<std::string, const Json*> values_;
  std::set<std::string> taken_;
  NumberParser parse_number_ = parse_fraction;
};

}  // namespace impel
