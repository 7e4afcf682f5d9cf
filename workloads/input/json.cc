#include "workloads/input/json.h"

#include <fmt/core.h>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

// The numbers of the library's exceptions.
constexpr int kNoSuchKey = 403, kNoSuchItem = 401, kWrongType = 302, kNotATable = 304, kOwnError = 501;

struct Damage : Json::exception {
  Damage(std::string its_key, std::string its_fault)
      : Json::exception{kOwnError, its_fault.c_str()}, key{std::move(its_key)}, fault{std::move(its_fault)} {}

  std::string key;  // with those of the tables around it; empty if it is not known yet
  std::string fault;
};

std::string between(std::string_view text, std::string_view before, std::string_view after) {
  text.remove_prefix(std::min(text.find(before), text.size() - before.size()) + before.size());
  return std::string{text.substr(0, text.rfind(after))};
}

Damage damage_in(const Json::exception& error) {
  if (const auto* known = dynamic_cast<const Damage*>(&error)) return *known;
  switch (error.id) {
    case kNoSuchKey:
      return {between(error.what(), "key '", "' not found"), "is missing"};
    case kNoSuchItem:
      return {"", "has too few items"};
    case kWrongType:
      return {"", "must hold a JSON " + between(error.what(), "must be ", ", but")};
    case kNotATable:
      return {"", "must hold keys or items of its own"};
    default:
      return {"", "holds something that does not belong there"};
  }
}

}  // namespace

void blame_key(std::string_view key) {
  try {
    throw;
  } catch (const Json::exception& error) {
    const Damage inner = damage_in(error);
    throw Damage{fmt::format("{}{}{}", key, inner.key.empty() ? "" : ".", inner.key), inner.fault};
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", key, error.what())};
  }
}

std::string describe_damage(const std::exception& error) {
  const auto* of_json = dynamic_cast<const Json::exception*>(&error);
  if (of_json == nullptr) return error.what();
  const Damage damage = damage_in(*of_json);
  return (damage.key.empty() ? "a key " : "the key " + in_quotes(damage.key) + " ") + damage.fault;
}

}  // namespace impel
