// Choosing a growth policy, and reading its parameters.
#include "cache/policy.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace impel {
namespace {

constexpr std::array kPolicies{
#define IMPEL_POLICY(name) &policies::name,
#include "policy_list.inc"
#undef IMPEL_POLICY
};

// Kept for ever, since a miss may be using an earlier one.
struct KeptChoice {
  PolicyChoice choice;
  std::string spelling;
  const KeptChoice* earlier;
};

const KeptChoice* kept_choices IMPEL_GUARDED_BY(classes_lock()) = nullptr;
constinit std::atomic<const PolicyChoice*> current{nullptr};

[[noreturn]] void refuse(const std::string& reason) { throw std::invalid_argument(reason); }

template <typename Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

// In the order of Parameters::own.
std::vector<std::string> own_parameters(const Policy& policy) {
  std::vector<std::string> names;
  for (std::string_view rest = policy.parameters; !rest.empty();) {
    std::string name = take_until(' ', rest);
    const bool is_common =
        name == "initial" || (policy.defaults.loaded == nullptr && (name == "fill" || name == "cap"));
    if (!is_common && !name.empty()) names.push_back(std::move(name));
  }
  if (names.size() > IMPEL_MOST_PARAMETERS)
    refuse(std::string{policy.name} + " has more than " + std::to_string(IMPEL_MOST_PARAMETERS) +
           " parameters of its own");
  return names;
}

std::string shortest_text(auto number) {
  char digits[400];
  return {digits,
          std::to_chars(digits, std::end(digits), static_cast<double>(number), std::chars_format::fixed).ptr};
}

void set_own_parameter(size_t index, const std::string& name, const std::string& value,
                       Parameters& parameters) {
  const impel_parameter declared =
      parameters.loaded != nullptr ? parameters.loaded->parameters[index] : impel_parameter{};
  const bool has_range = declared.least != 0 || declared.most != 0;
  double& number = parameters.own[index];
  if (parse(value, number) && std::isfinite(number) &&
      (!has_range || (number >= declared.least && number <= declared.most)))
    return;
  const std::string range = " from " + shortest_text(declared.least) + " to " + shortest_text(declared.most);
  refuse(name + " must be a number" + (has_range ? range : "") + ", not '" + value + "'");
}

void set_parameter(const Policy& policy, const std::string& name, const std::string& value,
                   Parameters& parameters) {
  const std::vector<std::string> own = own_parameters(policy);
  if (const auto found = std::ranges::find(own, name); found != own.end())
    return set_own_parameter(found - own.begin(), name, value, parameters);
  if (name == "fill") {
    if (parse(value, parameters.fill) && parameters.fill >= 0.05 && parameters.fill <= 1) return;
    refuse("fill must be a number from 0.05 to 1, not '" + value + "'");
  }
  uint32_t& slots = name == "cap" ? parameters.cap : parameters.initial;
  if (parse(value, slots) && std::has_single_bit(slots) && slots <= Table::kMostSlots) return;
  refuse(name + " must be a power of two up to " + std::to_string(Table::kMostSlots) + ", not '" + value +
         "'");
}

Parameters parse_parameters(const Policy& policy, std::string_view text) {
  Parameters parameters = policy.defaults;
  const std::string accepted = " " + std::string{policy.parameters} + " ";
  std::string seen = " ";
  while (!text.empty()) {
    const std::string setting = take_until(':', text);
    std::string_view value = setting;
    const std::string name = take_until('=', value);
    if (accepted.find(" " + name + " ") == std::string::npos) {
      refuse(std::string{policy.name} + " has no parameter '" + name + "'; it has: " + policy.parameters);
    }
    if (seen.find(" " + name + " ") != std::string::npos) refuse(name + " is given twice");
    seen += name + " ";
    set_parameter(policy, name, std::string{value}, parameters);
  }
  if (parameters.initial > parameters.cap) {
    refuse("cap must be at least initial, which is " + std::to_string(parameters.initial));
  }
  return parameters;
}

// Leaves out what is the default, so that one choice has one spelling.
std::string spell(const Policy& policy, const Parameters& parameters) {
  std::string text = policy.name;
  const auto add = [&text](const std::string& name, auto value, auto usual) {
    if (value != usual) text += ":" + name + "=" + shortest_text(value);
  };
  add("initial", parameters.initial, policy.defaults.initial);
  add("fill", parameters.fill, policy.defaults.fill);
  add("cap", parameters.cap, policy.defaults.cap);
  for (size_t index = 0; const std::string& name : own_parameters(policy)) {
    add(name, parameters.own[index], policy.defaults.own[index]);
    ++index;
  }
  return text;
}

}  // namespace

std::string take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return std::string{taken};
}

std::span<const Policy* const> all_policies() { return kPolicies; }

const PolicyChoice& current_policy() { return *current.load(std::memory_order_acquire); }

void choose_policy(const Policy& policy, std::string_view settings) {
  const Parameters parameters = parse_parameters(policy, settings);
  const std::string spelling = spell(policy, parameters);

  const KeptChoice* found = kept_choices;
  while (found != nullptr && found->spelling != spelling) found = found->earlier;
  if (found == nullptr) {
    auto* added = new KeptChoice{{&policy, parameters, nullptr}, spelling, kept_choices};
    added->choice.spelling = added->spelling.c_str();
    found = kept_choices = added;
  }
  current.store(&found->choice, std::memory_order_release);
}

}  // namespace impel
