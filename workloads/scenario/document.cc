#include "workloads/scenario/document.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <set>
#include <vector>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

constexpr unsigned kDeepestNesting = 8;

void convert(const toml::node& node, nlohmann::json& json, Document& document, unsigned depth) {
  const unsigned line = node.source().begin.line;
  document.lines[&json] = line;
  if (depth > kDeepestNesting)
    throw InputError{fmt::format("{}:{}: nested too deeply", document.origin, line)};
  if (const auto* table = node.as_table()) {
    json = nlohmann::json::object();
    for (const auto& [key, value] : *table) convert(value, json[std::string{key}], document, depth + 1);
  } else if (const auto* array = node.as_array()) {
    json = nlohmann::json::array_t(array->size());
    for (std::size_t i = 0; i < array->size(); ++i) convert((*array)[i], json[i], document, depth + 1);
  } else if (const auto* text = node.as_string()) {
    json = text->get();
  } else if (const auto* integer = node.as_integer()) {
    json = integer->get();
  } else if (const auto* number = node.as_floating_point()) {
    json = number->get();
  } else if (const auto* flag = node.as_boolean()) {
    json = flag->get();
  }  // A date or a time of day stays null, which no key accepts.
}

// Left alone, the parser keeps the last value of a repeated key.
nlohmann::json::parser_callback_t refuse_repeated_keys(const std::string& origin) {
  using Event = nlohmann::json::parse_event_t;
  return [&origin, objects = std::vector<std::set<std::string>>{}](int, Event event,
                                                                   nlohmann::json& parsed) mutable {
    if (event == Event::object_start) objects.emplace_back();
    if (event == Event::object_end) objects.pop_back();
    if (event == Event::key && !objects.back().insert(parsed.get<std::string>()).second) {
      throw InputError{
          fmt::format("{}: the key {} is given twice", origin, in_quotes(parsed.get<std::string>()))};
    }
    return true;
  };
}

std::string_view line_at(std::string_view text, unsigned number) {
  for (unsigned line = 1; line < number; ++line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace

Document parse_document(std::string_view text, std::string origin, nlohmann::json& storage) {
  Document document{std::move(origin), &storage};
  const auto refuse = [&](std::string_view why) {
    return InputError{fmt::format("{}: {}", document.origin, why)};
  };
  if (text.find('\0') != std::string_view::npos) {
    throw refuse("neither a trace nor a scenario in UTF-8; if it is UTF-16 text, save it as UTF-8");
  }
  if (text.size() > kLargestScenarioFile) {
    throw refuse(fmt::format("not a trace, and a scenario is at most {} kB", kLargestScenarioFile >> 10));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  try {
    if (folded(text).starts_with('{')) {
      storage = nlohmann::json::parse(text, refuse_repeated_keys(document.origin));
    } else {
      convert(toml::parse(text), storage, document, 0);
    }
  } catch (const nlohmann::json::exception& error) {
    throw refuse(error.what());
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    throw InputError{fmt::format("{}:{}:{}: not valid TOML in {}: {}", document.origin, line, column,
                                 in_quotes(line_at(text, line)), error.description())};
  }
  if (storage.empty()) throw refuse("there is nothing in it; expected a scenario or a trace");
  return document;
}

}  // namespace impel
