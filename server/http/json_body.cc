#include "server/http/json_body.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "server/base/text.h"
#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

using nlohmann::json;

constexpr std::size_t kLongestExcerpt = 240;

// A pass of its own, because the parser's callback takes quadratic time on a long array of objects.
class ShapeCheck final : public json::json_sax_t {
 public:
  explicit ShapeCheck(std::size_t most_depth) : most_depth_(most_depth) {}

  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (keys_.back().insert(name).second) return true;
    throw InputError(fmt::format("the key {} is given twice", in_quotes(name)));
  }

  bool parse_error(std::size_t, const std::string&, const json::exception& error) override {
    const std::string_view message = error.what();
    throw InputError(
        fmt::format("the body is not JSON:{}", message.substr(message.find(']') + 1, kLongestExcerpt)));
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(std::int64_t) override { return true; }
  bool number_unsigned(std::uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(json::binary_t&) override { return true; }

 private:
  bool enter() {
    keys_.emplace_back();
    if (keys_.size() <= most_depth_) return true;
    throw InputError(
        fmt::format("the body is nested past the limit of {} levels (--max-nesting)", most_depth_));
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  const std::size_t most_depth_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

json parse_json_body(std::string_view body, std::size_t most_depth) {
  ShapeCheck check{most_depth};
  json::sax_parse(body, &check);
  return json::parse(body);
}

BodyFields::BodyFields(const json& object, std::string_view what, const std::vector<std::string>& known)
    : object_(object) {
  if (!object.is_object()) throw InputError(fmt::format("{} must be a JSON object", what));
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) == known.end()) {
      throw InputError(fmt::format("in {}: {}", what, unknown_name("key", item.key(), known)));
    }
  }
}

const json* BodyFields::find(const char* key) const {
  const auto found = object_.find(key);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> BodyFields::text(const char* key) const {
  const json* value = find(key);
  if (!value) return std::nullopt;
  std::string name = value->is_string() ? value->get<std::string>() : "";
  if (folded(name).empty() || name.find('\0') != name.npos) reject(key, "a name in quotes");
  return name;
}

std::optional<Duration> BodyFields::duration(const char* key) const {
  const json* value = find(key);
  if (!value) return std::nullopt;
  if (!value->is_string()) reject(key, "a time with its unit, such as \"5s\"");
  try {
    return parse_duration(value->get<std::string>());
  } catch (const InputError& error) {
    throw InputError(fmt::format("\"{}\": {}", key, error.what()));
  }
}

json BodyFields::list(const char* key, std::size_t longest) const {
  const json* value = find(key);
  if (!value) return json::array();
  if (!value->is_array() || value->size() > longest)
    reject(key, fmt::format("a list of at most {}", longest));
  return *value;
}

std::optional<std::uint64_t> BodyFields::whole_up_to(const char* key, std::uint64_t most) const {
  const json* value = find(key);
  if (!value) return std::nullopt;
  // JSON has one kind of number, so 2.0 is whole; past 2^53 it may no longer be the number that was meant.
  const double real = value->is_number_float() ? value->get<double>() : -1;
  const bool whole = value->is_number_unsigned() || (real >= 0 && real < 0x1p53 && real == std::floor(real));
  if (!whole) reject(key, "a whole number, without a sign or quotes");
  if (value->get<std::uint64_t>() > most) reject(key, "a smaller number");
  return value->get<std::uint64_t>();
}

void BodyFields::reject(const char* key, std::string_view expected) const {
  throw InputError(fmt::format("\"{}\" takes {}, not {}", key, expected,
                               json_text(object_.at(key)).substr(0, kLongestExcerpt)));
}

}  // namespace impel
