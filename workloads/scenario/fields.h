#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workloads/input/duration.h"
#include "workloads/scenario/document.h"

namespace impel {

// Reads one table of a document, and writes each value in force, given or default, to a canonical copy.
// Keys match in any letter case, with "-" for "_". Every fault is an InputError that names its place.
class Fields {
 public:
  using Names = std::vector<std::string>;

  // Refuses a key that is not among `known`.
  Fields(const Document& document, const nlohmann::json& table, std::string path, const Names& known,
         nlohmann::json& canonical);

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  // The length of the list at `key`, if it is one.
  [[nodiscard]] std::optional<std::size_t> length(const std::string& key) const;

  std::uint64_t integer(const std::string& key, std::uint64_t fallback, std::uint64_t low,
                        std::uint64_t high);
  // A list of `count`, or one integer that stands for all of them.
  std::vector<std::uint64_t> integers(const std::string& key, std::size_t count, std::uint64_t fallback,
                                      std::uint64_t low, std::uint64_t high);
  double number(const std::string& key, double fallback, double low, double high);
  bool flag(const std::string& key, bool fallback);
  std::string line_of_text(const std::string& key, std::size_t longest);
  Duration duration(const std::string& key, Duration fallback);
  // An index into `names`; the first is the default.
  std::size_t choice(const std::string& key, const Names& names);
  Fields table(const std::string& key, const Names& known);
  // One empty table if the key is absent.
  std::vector<Fields> tables(const std::string& key, const Names& known);

  // Refuses a key that was given and never read, as having no effect `circumstance`.
  void finish(const std::string& circumstance) const;
  [[noreturn]] void refuse(const std::string& key, const std::string& why) const;

 private:
  const nlohmann::json* take(const std::string& key);
  [[nodiscard]] std::string path_of(const std::string& key) const;
  [[nodiscard]] std::uint64_t whole_number(const std::string& key, const nlohmann::json& value,
                                           std::uint64_t low, std::uint64_t high) const;

  const Document* document_;
  const nlohmann::json* table_;
  nlohmann::json* canonical_;
  std::string path_;
  std::map<std::string, const nlohmann::json*> values_;
  std::set<std::string> taken_;
};

}  // namespace impel
