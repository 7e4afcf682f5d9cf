#include "workloads/scenario/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

using nlohmann::json;

const json kEmptyTable = json::object();

std::string shown(const json& value) {
  if (value.is_string()) return "the text " + in_quotes(value.get_ref<const std::string&>());
  if (value.is_array()) return "a list";
  if (value.is_object()) return "a table";
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_null() ? "null, a date or a time of day" : value.dump();
}

std::string with_separator(std::string name, char from, char to) {
  std::ranges::replace(name, from, to);
  return name;
}

}  // namespace

Fields::Fields(const Document& document, const json& table, std::string path, const Names& known,
               json& canonical)
    : document_{&document}, table_{&table}, canonical_{&canonical}, path_{std::move(path)} {
  if (!table.is_object()) refuse("", "expected a table of keys, not " + shown(table));
  canonical = json::object();
  for (const auto& [typed, value] : table.items()) {
    const std::string key = with_separator(folded(typed), '-', '_');
    if (std::ranges::find(known, key) == known.end()) {
      table_ = &value;  // so that the message has the key's own line
      refuse("", unknown_name("key", typed, known));
    }
    if (!values_.emplace(key, &value).second) refuse(key, "given twice, in different spellings");
  }
}

std::optional<std::size_t> Fields::length(const std::string& key) const {
  if (!has(key) || !values_.at(key)->is_array()) return std::nullopt;
  return values_.at(key)->size();
}

std::uint64_t Fields::whole_number(const std::string& key, const json& value, std::uint64_t low,
                                   std::uint64_t high) const {
  // Up to 2^53, a number written as 1e6 is exact.
  const double number = value.is_number() ? value.get<double>() : -1;
  const bool whole =
      number >= 0 && (value.is_number_integer() || (number == std::floor(number) && number < 0x1p53));
  if (!whole || value.get<std::uint64_t>() < low || value.get<std::uint64_t>() > high) {
    refuse(key, fmt::format("expected a whole number from {} to {}, not {}", low, high, shown(value)));
  }
  return value.get<std::uint64_t>();
}

std::uint64_t Fields::integer(const std::string& key, std::uint64_t fallback, std::uint64_t low,
                              std::uint64_t high) {
  const json* value = take(key);
  return (*canonical_)[key] = value ? whole_number(key, *value, low, high) : fallback;
}

std::vector<std::uint64_t> Fields::integers(const std::string& key, std::size_t count, std::uint64_t fallback,
                                            std::uint64_t low, std::uint64_t high) {
  std::vector<std::uint64_t> list;
  if (const auto given = length(key)) {
    if (*given != count)
      refuse(key, fmt::format("expected one number or a list of {}, not of {}", count, *given));
    for (const json& item : *take(key)) list.push_back(whole_number(key, item, low, high));
  } else {
    list.assign(count, integer(key, fallback, low, high));
  }
  (*canonical_)[key] = list;
  return list;
}

double Fields::number(const std::string& key, double fallback, double low, double high) {
  const json* value = take(key);
  if (value && !(value->is_number() && value->get<double>() >= low && value->get<double>() <= high)) {
    refuse(key, fmt::format("expected a number from {} to {}, not {}", low, high, shown(*value)));
  }
  return (*canonical_)[key] = value ? value->get<double>() : fallback;
}

bool Fields::flag(const std::string& key, bool fallback) {
  const json* value = take(key);
  if (value && !value->is_boolean()) refuse(key, "expected true or false, not " + shown(*value));
  return (*canonical_)[key] = value ? value->get<bool>() : fallback;
}

std::string Fields::line_of_text(const std::string& key, std::size_t longest) {
  const json* value = take(key);
  if (value && !value->is_string()) refuse(key, "expected text in quotes, not " + shown(*value));
  std::string text = value ? value->get<std::string>() : "";
  if (text.size() > longest ||
      std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
    refuse(key, fmt::format("expected one line of at most {} bytes, without control characters", longest));
  }
  (*canonical_)[key] = text;
  return text;
}

Duration Fields::duration(const std::string& key, Duration fallback) {
  if (const json* value = take(key)) {
    if (!value->is_string() && *value != 0) {
      refuse(key, "expected a time with its unit, in quotes, such as \"5s\", not " + shown(*value));
    }
    try {
      fallback = value->is_string() ? parse_duration(value->get<std::string>()) : Duration{};
    } catch (const InputError& error) {
      refuse(key, error.what());
    }
  }
  (*canonical_)[key] = format_duration(fallback);
  return fallback;
}

std::size_t Fields::choice(const std::string& key, const Names& names) {
  std::size_t index = 0;
  if (const json* value = take(key)) {
    if (!value->is_string())
      refuse(key, fmt::format("expected one of {}, not {}", fmt::join(names, ", "), shown(*value)));
    try {
      index = index_of_name(key, with_separator(value->get<std::string>(), '_', '-'), names);
    } catch (const InputError& error) {
      refuse(key, error.what());
    }
  }
  (*canonical_)[key] = names[index];
  return index;
}

Fields Fields::table(const std::string& key, const Names& known) {
  const json* value = take(key);
  return {*document_, value ? *value : kEmptyTable, path_of(key), known, (*canonical_)[key]};
}

std::vector<Fields> Fields::tables(const std::string& key, const Names& known) {
  const json* value = take(key);
  if (value && (!value->is_array() || value->empty())) {
    refuse(key, fmt::format("expected a list of one or more tables, each headed [[{}]] in TOML", key));
  }
  json& copies = (*canonical_)[key] = json::array_t(value ? value->size() : 1);
  std::vector<Fields> list;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    list.emplace_back(*document_, value ? (*value)[i] : kEmptyTable, fmt::format("{}[{}]", path_of(key), i),
                      known, copies[i]);
  }
  return list;
}

void Fields::finish(const std::string& circumstance) const {
  for (const auto& [key, value] : values_) {
    if (!taken_.contains(key)) refuse(key, "has no effect " + circumstance);
  }
}

void Fields::refuse(const std::string& key, const std::string& why) const {
  std::string place = document_->origin;
  const auto line = document_->lines.find(has(key) ? values_.at(key) : table_);
  if (line != document_->lines.end()) place += fmt::format(":{}", line->second);
  if (!path_of(key).empty()) place += ": " + path_of(key);
  throw InputError{place + ": " + why};
}

const json* Fields::take(const std::string& key) {
  taken_.insert(key);
  return has(key) ? values_.at(key) : nullptr;
}

std::string Fields::path_of(const std::string& key) const {
  return path_.empty() || key.empty() ? path_ + key : path_ + "." + key;
}

}  // namespace impel
