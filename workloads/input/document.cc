#include "workloads/input/document.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

constexpr unsigned kDeepestNesting = 8;

void convert(const toml::node& node, Json& json, Document& document, unsigned depth) {
  const unsigned line = node.source().begin.line;
  document.lines[&json] = line;
  if (depth > kDeepestNesting)
    throw InputError{fmt::format("{}:{}: nested too deeply", document.origin, line)};
  if (const auto* table = node.as_table()) {
    json = Json::object();
    for (const auto& [key, value] : *table) convert(value, json[std::string{key}], document, depth + 1);
  } else if (const auto* array = node.as_array()) {
    json = Json::array_t(array->size());
    for (std::size_t i = 0; i < array->size(); ++i) convert((*array)[i], json[i], document, depth + 1);
  } else if (const auto* text = node.as_string()) {
    json = text->get();
  } else if (const auto* integer = node.as_integer()) {
    json = integer->get();
  } else if (const auto* number = node.as_floating_point()) {
    json = number->get();
  } else if (const auto* flag = node.as_boolean()) {
    json = flag->get();
  } else {
    json = Json::binary({});  // stands for a date or a time of day, which no key accepts
  }
}

std::string_view line_at(std::string_view text, unsigned number) {
  for (unsigned line = 1; line < number; ++line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

// A pass of its own, because the parser's callback takes quadratic time on a long array of objects.
class ShapeCheck {
 public:
  ShapeCheck(std::string_view text, std::string name, std::size_t most_depth)
      : text_{text}, name_{std::move(name)}, most_depth_{most_depth} {}

  bool start_object(std::size_t) {
    keys_.emplace_back();
    if (keys_.size() <= most_depth_) return true;
    throw InputError{
        fmt::format("{} is nested past the limit of {} levels (--max-nesting)", name_, most_depth_)};
  }
  bool end_object() { return keys_.pop_back(), true; }
  bool start_array(std::size_t size) { return start_object(size); }
  bool end_array() { return end_object(); }

  bool key(const std::string& key) {
    last_key_ = key;
    if (keys_.back().insert(key).second) return true;
    throw InputError{fmt::format("{}: the key {} is given twice", name_, in_quotes(key))};
  }

  bool null() { return true; }
  bool boolean(bool) { return true; }
  bool number_integer(std::int64_t) { return true; }
  bool number_unsigned(std::uint64_t) { return true; }
  bool number_float(double, const std::string&) { return true; }
  bool string(std::string&) { return true; }
  bool binary(Json::binary_t&) { return true; }

  bool parse_error(std::size_t position, const std::string&, const Json::exception&) {
    const std::string after = last_key_ ? ", after the key " + in_quotes(*last_key_) : "";
    if (folded(text_).empty()) throw InputError{name_ + " is not JSON: it is empty"};
    if (position > text_.size())
      throw InputError{fmt::format("{} is not JSON: it breaks off{}", name_, after)};
    const std::string_view before = text_.substr(0, position - 1);
    const std::size_t line_start = before.rfind('\n') + 1;
    constexpr std::size_t kContext = 20;
    const std::size_t from = std::max(line_start, before.size() - std::min(before.size(), kContext));
    throw InputError{fmt::format("{} is not JSON: it goes wrong at line {}, column {}, in {}{}", name_,
                                 1 + std::ranges::count(before, '\n'), position - line_start,
                                 in_quotes(text_.substr(from, position - from)), after)};
  }

 private:
  std::string_view text_;
  std::string name_;
  std::size_t most_depth_;
  std::vector<std::set<std::string>> keys_;
  std::optional<std::string> last_key_;
};

}  // namespace

void check_format(const Json& document, std::string_view kind, int newest) {
  if (!document.contains("format") || !document["format"].is_number() || document["format"] <= newest) return;
  throw InputError{fmt::format("{} format {} is newer than this program, which reads up to {}", kind,
                               document["format"].dump(), newest)};
}

Document parse_json(std::string_view text, std::string origin, std::size_t most_depth) {
  const bool is_file = !origin.empty();
  ShapeCheck check{text, is_file ? origin : "the body", most_depth};
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/is_file);
  return {std::move(origin), std::make_shared<Json>(Json::parse(text, nullptr, true, is_file))};
}

Document parse_toml_or_json(std::string_view text, std::string origin) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (folded(text).starts_with('{')) return parse_json(text, std::move(origin));
  const auto root = std::make_shared<Json>();
  Document document{std::move(origin), root};
  try {
    convert(toml::parse(text), *root, document, 0);
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    throw InputError{fmt::format("{}:{}:{}: not valid TOML in {}: {}", document.origin, line, column,
                                 in_quotes(line_at(text, line)), error.description())};
  }
  return document;
}

}  // namespace impel
