// Random numbers that are the same on every machine. The standard library's distributions are not.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

namespace impel {

class Random {
 public:
  // Each `stream` of one seed is independent of the others.
  Random(std::uint64_t seed, std::uint64_t stream) : engine_{seed ^ (stream * 0x9e3779b97f4a7c15)} {}

  std::uint64_t below(std::uint64_t limit) { return static_cast<__uint128_t>(engine_()) * limit >> 64; }
  bool chance(double probability) { return static_cast<double>(engine_() >> 11) < probability * 0x1p53; }

  // Moves `count` items, chosen at random, to the front.
  template <typename T>
  void shuffle_front(std::vector<T>& items, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) std::swap(items[i], items[i + below(items.size() - i)]);
  }

 private:
  std::mt19937_64 engine_;
};

// rank to the power of -exponent, with the exponent rounded to 1/1024. pow() differs from one C library to
// another; products and square roots are rounded alike everywhere.
inline double inverse_power(std::uint64_t rank, double exponent) {
  const auto steps = static_cast<unsigned>(std::lround(exponent * 1024));
  double root = static_cast<double>(rank), power = 1;
  for (unsigned whole = 0; whole < steps / 1024; ++whole) power *= root;
  for (unsigned bit = 512; bit > 0; bit /= 2) {
    root = std::sqrt(root);
    if (steps & bit) power *= root;
  }
  return 1 / power;
}

// Draws from 0 to size - 1, the nth in proportion to (n + 1) to the power of -exponent.
class Zipf {
 public:
  Zipf(std::size_t size, double exponent) : size_{size} {
    if (exponent == 0) return;
    std::uint64_t total = 0;
    for (std::size_t rank = 1; rank <= size; ++rank) {
      cumulative_.push_back(total += static_cast<std::uint64_t>(inverse_power(rank, exponent) * 0x1p36));
    }
  }

  std::size_t operator()(Random& random) const {
    if (cumulative_.empty()) return random.below(size_);
    return std::ranges::upper_bound(cumulative_, random.below(cumulative_.back())) - cumulative_.begin();
  }

 private:
  std::size_t size_;
  std::vector<std::uint64_t> cumulative_;
};

}  // namespace impel
