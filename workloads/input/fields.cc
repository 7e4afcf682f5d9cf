#include "workloads/input/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

const Json kEmptyTable = Json::object();

std::string shown(const Json& value) {
  if (value.is_string()) return "the text " + in_quotes(value.get_ref<const std::string&>());
  if (value.is_array()) return value.empty() ? "an empty list" : "a list";
  if (value.is_object()) return "a table";
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_binary() ? "a date or a time of day" : value.dump();
}

std::string with_separator(std::string name, char from, char to) {
  std::ranges::replace(name, from, to);
  return name;
}

}  // namespace

std::string plain_key(std::string_view typed) { return with_separator(folded(typed), '-', '_'); }

Fields::Fields(const Document& document, const Json& table, std::string path, const Names& known,
               Json* canonical)
    : document_{&document}, table_{&table}, canonical_{canonical}, path_{std::move(path)} {
  expect(table.is_object(), "", document.lines.empty() ? "a JSON object" : "a table of keys", table);
  if (canonical) *canonical = Json::object();
  for (const auto& [typed, value] : table.items()) {
    const std::string key = plain_key(typed);
    if (std::ranges::find(known, key) == known.end()) {
      table_ = &value;  // so that the message has the key's own line
      refuse("", unknown_name("key", typed, known));
    }
    if (!value.is_null() && !values_.emplace(key, &value).second)
      refuse(key, "given twice, in different spellings");
  }
}

std::optional<std::size_t> Fields::length(const std::string& key) const {
  if (!has(key) || !values_.at(key)->is_array()) return std::nullopt;
  return values_.at(key)->size();
}

const Json* Fields::take(const std::string& key) {
  taken_.insert(key);
  return has(key) ? values_.at(key) : nullptr;
}

auto Fields::parse_text(const std::string& key, const Json& given, auto parse) const {
  try {
    return parse(given.get<std::string>());
  } catch (const InputError& error) {
    refuse(key, error.what());
  }
}

void Fields::convert(const std::string& key, const Json& given, bool& value) const {
  expect(given.is_boolean(), key, "true or false", given);
  value = given;
}

void Fields::convert(const std::string& key, const Json& given, double& value) const {
  expect(given.is_number() || given.is_string(), key, "a number", given);
  value = given.is_string() ? parse_text(key, given, parse_number_) : given.get<double>();
}

void Fields::convert(const std::string& key, const Json& given, std::string& value) const {
  value = given.is_string() ? given.get<std::string>() : "";
  expect(!folded(value).empty() && value.find('\0') == value.npos, key, "a name in quotes", given);
}

void Fields::convert(const std::string& key, const Json& given, Duration& value) const {
  expect(given.is_string() || given == 0, key, "a time with its unit, in quotes, such as \"5s\"", given);
  value = given.is_string() ? parse_text(key, given, parse_duration) : Duration{};
}

std::uint64_t Fields::whole_number(const std::string& key, const Json& value, std::uint64_t low,
                                   std::uint64_t high) const {
  // Up to 2^53, a number written as 1e6 is exact.
  const double number = value.is_number() ? value.get<double>() : -1;
  const bool whole =
      number >= 0 && (value.is_number_integer() || (number == std::floor(number) && number < 0x1p53));
  expect(whole && value.get<std::uint64_t>() >= low && value.get<std::uint64_t>() <= high, key,
         fmt::format("a whole number from {} to {}", low, high), value);
  return value;
}

std::uint64_t Fields::integer(const std::string& key, std::uint64_t fallback, std::uint64_t low,
                              std::uint64_t high) {
  const Json* value = take(key);
  return keep(key, value ? whole_number(key, *value, low, high) : fallback);
}

std::vector<std::uint64_t> Fields::integers(const std::string& key, std::size_t count, std::uint64_t fallback,
                                            std::uint64_t low, std::uint64_t high) {
  const auto given = length(key);
  if (!given) return keep(key, std::vector(count, integer(key, fallback, low, high)));
  if (*given != count)
    refuse(key, fmt::format("expected one number or a list of {}, not of {}", count, *given));
  std::vector<std::uint64_t> list;
  for (const Json& item : *take(key)) list.push_back(whole_number(key, item, low, high));
  return keep(key, list);
}

double Fields::number(const std::string& key, double fallback, double low, double high) {
  const Json* value = take(key);
  if (!value) return keep(key, fallback);
  const Json number =
      value->is_string() && high <= 1 ? Json(parse_text(key, *value, parse_fraction)) : *value;
  expect(number.is_number() && number.get<double>() >= low && number.get<double>() <= high, key,
         fmt::format("a number from {} to {}", low, high), *value);
  return keep(key, number.get<double>());
}

double Fields::size(const std::string& key) {
  if (!has(key) || !values_.at(key)->is_string()) return number(key, 0, 0, 1e15);
  return keep(key, static_cast<double>(parse_text(key, *take(key), parse_bytes)));
}

std::string Fields::line_of_text(const std::string& key, std::size_t longest) {
  const Json* value = take(key);
  if (value) expect(value->is_string(), key, "text in quotes", *value);
  std::string text = value ? value->get<std::string>() : "";
  if (text.size() > longest ||
      std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }))
    refuse(key, fmt::format("expected one line of at most {} bytes, without control characters", longest));
  return keep(key, text);
}

std::size_t Fields::choice(const std::string& key, const Names& names) {
  std::size_t index = 0;
  if (const Json* value = take(key)) {
    expect(value->is_string(), key, fmt::format("one of {}", fmt::join(names, ", ")), *value);
    try {
      index = index_of_name(key, with_separator(value->get<std::string>(), '_', '-'), names);
    } catch (const InputError& error) {
      refuse(key, error.what());
    }
  }
  keep(key, names[index]);
  return index;
}

Fields Fields::table(const std::string& key, const Names& known) {
  const Json* value = take(key);
  return {*document_, value ? *value : kEmptyTable, path_of(key), known,
          canonical_ ? &(*canonical_)[key] : nullptr};
}

std::vector<Fields> Fields::tables(const std::string& key, const Names& known) {
  const Json* value = take(key);
  if (value) {
    expect(value->is_array() && !value->empty(), key,
           document_->lines.empty() ? "a list of one or more objects"
                                    : fmt::format("one or more tables, each headed [[{}]]", key),
           *value);
  }
  const std::size_t count = value ? value->size() : 1;
  keep(key, Json::array_t(count));
  std::vector<Fields> list;
  for (std::size_t i = 0; i < count; ++i) {
    list.push_back({*document_, value ? (*value)[i] : kEmptyTable, fmt::format("{}[{}]", path_of(key), i),
                    known, canonical_ ? &(*canonical_)[key][i] : nullptr});
  }
  return list;
}

void Fields::finish(const std::string& circumstance) const {
  for (const auto& [key, value] : values_) {
    if (!taken_.contains(key)) refuse(key, "has no effect " + circumstance);
  }
}

void Fields::expect(bool holds, const std::string& key, std::string_view expected, const Json& value) const {
  if (!holds) throw_at(key, fmt::format(" must be {}, not {}", expected, shown(value)));
}

std::string Fields::path_of(const std::string& key) const {
  return path_.empty() || key.empty() ? path_ + key : path_ + "." + key;
}

// For a file, the message starts with FILE:LINE: PATH. For a request it starts with the key's path, in
// quotes.
void Fields::throw_at(const std::string& key, const std::string& rest) const {
  const std::string path = path_of(key);
  if (document_->origin.empty()) throw InputError{(path.empty() ? "the request" : in_quotes(path)) + rest};
  std::string place = document_->origin;
  const auto line = document_->lines.find(has(key) ? values_.at(key) : table_);
  if (line != document_->lines.end()) place += fmt::format(":{}", line->second);
  throw InputError{(path.empty() ? place : place + ": " + path) + rest};
}

}  // namespace impel
