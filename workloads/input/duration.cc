#include "workloads/input/duration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;  // as it is written
  Duration length;
  std::array<std::string_view, 3> other_names;  // each of three letters or more may have an s after it
};

// Largest first.
constexpr Unit kUnits[] = {{"d", 24h, {"day"}},
                           {"h", 1h, {"hour", "hr", "hrs"}},
                           {"m", 1min, {"minute", "min"}},
                           {"s", 1s, {"second", "sec"}},
                           {"ms", 1ms, {"millisecond", "msec", "milli"}},
                           {"us", 1us, {"microsecond", "usec", "micro"}},
                           {"ns", 1ns, {"nanosecond", "nsec", "nano"}}};
constexpr Duration kLongest = 24h * 365 * 100;

Duration unit_length(std::string_view name, std::string_view whole) {
  std::vector<std::string> names;
  for (const Unit& unit : kUnits) {
    const auto is_meant = [&](std::string_view other) {
      return name == other || (other.size() >= 3 && name == std::string{other} + 's');
    };
    if (name == unit.name || std::ranges::any_of(unit.other_names, is_meant)) return unit.length;
    names.insert(names.end(), {std::string{unit.name}, std::string{unit.other_names.front()} + 's'});
  }
  throw InputError{fmt::format("duration {}: {}", in_quotes(whole), unknown_name("unit", name, names))};
}

}  // namespace

Duration parse_duration(std::string_view text) {
  const std::string lower = folded_quantity(text);
  if (lower == "0") return {};
  std::string_view rest = lower;
  const auto skip_spaces = [&] { rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size())); };
  double nanoseconds = 0;
  do {
    double amount = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), amount);
    if (error != std::errc{} || !std::isfinite(amount) || std::signbit(amount) ||
        rest.substr(end - rest.data()).starts_with(',')) {
      throw InputError{
          fmt::format("{} is not a duration; write one like 500ms, 1.5s or 2h", in_quotes(text))};
    }
    rest.remove_prefix(end - rest.data());
    skip_spaces();
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789. "));
    if (unit.empty()) {
      throw InputError{fmt::format("duration {} needs a unit, as in \"{}s\"", in_quotes(text), amount)};
    }
    nanoseconds += amount * static_cast<double>(unit_length(unit, text).count());
    rest.remove_prefix(unit.size());
    skip_spaces();
  } while (!rest.empty());
  if (nanoseconds > static_cast<double>(kLongest.count())) {
    throw InputError{fmt::format("duration {} is longer than 100 years", in_quotes(text))};
  }
  return Duration{std::llround(nanoseconds)};
}

std::string format_duration(Duration duration) {
  if (duration == 0s) return "0s";
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& u) { return duration % u.length == 0s; });
  return fmt::format("{}{}", duration / unit->length, unit->name);
}

}  // namespace impel
