#include "workloads/input/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <vector>

#include "workloads/input/spelling.h"

namespace impel {
namespace {

std::string scaled(double value, double step, std::initializer_list<const char*> units, bool whole) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  const bool exact = whole && unit == units.begin();
  return fmt::format("{:.{}f}{}", value, exact || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, *unit);
}

template <typename Value>
Value positive(Value value) {
  if (value == Value{}) throw InputError("must be more than 0");
  return value;
}

}  // namespace

std::string format_time(double seconds) {
  return scaled(seconds * 1e9, 1000, {" ns", " us", " ms", " s"}, false);
}

std::string format_count(double count) { return scaled(count, 1000, {"", " k", " M", " G", " T"}, true); }

std::string format_bytes(double bytes) { return scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB"}, true); }

std::string format_milliseconds(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.{}f} ms", seconds * 1e3, seconds < 9.995e-3 ? 2 : 1);
  return fmt::format("{} ms", fmt::group_digits<std::uint64_t>(std::llround(seconds * 1e3)));
}

std::string format_kilobytes(double bytes) {
  return fmt::format("{} kB", fmt::group_digits<std::uint64_t>(std::llround(bytes / 1e3)));
}

std::uint64_t parse_whole(std::string_view text) {
  const std::string digits = folded(text);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    throw InputError("expected a whole number, not " + in_quotes(text));
  }
  return value;
}

std::uint64_t parse_positive(std::string_view text) { return positive(parse_whole(text)); }

Duration parse_positive_duration(std::string_view text) { return positive(parse_duration(text)); }

std::uint64_t parse_bytes(std::string_view text) {
  static const std::vector<std::string> kSizeUnits{"B",   "kB",  "MB", "GB", "TB", "KiB", "MiB",
                                                   "GiB", "TiB", "K",  "M",  "G",  "T"};
  constexpr double kSizes[] = {1,      1e3,    1e6,    1e9,    1e12,   0x1p10, 0x1p20,
                               0x1p30, 0x1p40, 0x1p10, 0x1p20, 0x1p30, 0x1p40};
  constexpr std::array<std::string_view, 9> kNames{"byte",     "kilobyte", "megabyte", "gigabyte", "terabyte",
                                                   "kibibyte", "mebibyte", "gibibyte", "tebibyte"};
  const std::string plain = folded_quantity(text);
  double size = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), size);
  if (const std::string unit = folded(end); error == std::errc{} && !unit.empty()) {
    const auto* named = std::ranges::find(kNames, unit.substr(0, unit.size() - unit.ends_with('s')));
    size *= kSizes[named != kNames.end() ? named - kNames.begin() : index_of_name("unit", unit, kSizeUnits)];
  }
  if (error != std::errc{} || !(size >= 1 && size < 0x1p62)) {
    throw InputError(fmt::format("{} is not a size such as 64MiB", in_quotes(text)));
  }
  return static_cast<std::uint64_t>(size);
}

double parse_rate(std::string_view text) {
  constexpr std::array<std::string_view, 4> kPrefixes{"", "k", "m", "g"};
  std::string number = folded_quantity(text);
  std::erase(number, '_');
  if (number.ends_with("/s")) number.resize(number.size() - 2);
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  const auto* prefix = std::ranges::find(kPrefixes, folded(end));
  if (error != std::errc{} || prefix == kPrefixes.end() || !std::isfinite(value) || value <= 0)
    throw InputError("expected a rate above 0, such as 5000 or 20k, not " + in_quotes(text));
  return value * std::pow(1000, prefix - kPrefixes.begin());
}

double parse_fraction(std::string_view text) {
  const std::string number = folded_quantity(text);
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  const std::string unit = folded(end);
  if (error != std::errc{} || !std::isfinite(value) || value < 0 ||
      !(unit.empty() || unit == "%" || unit == "percent")) {
    throw InputError("expected a percentage such as 5%, or a fraction such as 0.05, not " + in_quotes(text));
  }
  // A bare 5 is refused, since reading it as 500% would silently disable a gate.
  if (unit.empty() && value >= 1)
    throw InputError(fmt::format("{0} is ambiguous: write {0}% or {1}%", value, value * 100));
  return unit.empty() ? value : value / 100;
}

}  // namespace impel
