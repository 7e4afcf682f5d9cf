#include "workloads/ramp/search.h"

#include <cmath>

namespace impel {
namespace {

constexpr double kPrecision = 1.05;
constexpr unsigned kMostRepeats = 10;

// To three figures, so that a reader can type it.
double rounded_load(double load) {
  const double unit = std::pow(10, std::max(std::floor(std::log10(load)) - 2, 0.0));
  return std::round(load / unit) * unit;
}

// One step can fail because the machine stalled, so a rate rises until two in a row have.
bool may_go_higher(const RampRow& row, const LoadSearch& search) {
  const std::size_t looked_at = std::min<std::size_t>(search.is_threads ? 1 : 2, row.steps.size());
  return std::ranges::any_of(std::span{row.steps}.last(looked_at), &RampStep::passed);
}

// It fell behind at a load that it achieved in another step.
const RampStep* doubtful_step(const RampRow& row, unsigned most_repeats) {
  const RampStep* step = row.limiting_step();
  if (step == nullptr || step->repeats >= most_repeats || step->kept_up) return nullptr;
  const auto got_further = [&](const RampStep& other) { return other.achieved >= step->offered; };
  return std::ranges::any_of(row.steps, got_further) ? step : nullptr;
}

// A load between the highest that passed and the lowest that failed above it, if they are still far apart.
std::optional<double> load_between(const RampRow& row, const LoadSearch& search) {
  const RampStep *best = row.best_step(), *limiting = row.limiting_step();
  if (limiting == nullptr) return std::nullopt;
  const double low = best ? best->offered : 0, high = limiting->offered;
  if (high <= low * kPrecision) return std::nullopt;
  double load = best ? std::sqrt(low * high) : std::max(high / 4, search.least);
  // What it achieved flat out is the best guess. The next try is just under that, and then just over.
  if (!search.is_threads && !limiting->kept_up) {
    const double guess = std::max(0.98 * limiting->achieved, 1.04 * low);
    if (guess < high / 1.02 && guess >= search.least && limiting->achieved > low / kPrecision) load = guess;
  }
  load = rounded_load(load);
  return load > low && load < high ? std::optional{load} : std::nullopt;
}

}  // namespace

std::optional<double> LoadSearch::next(std::span<const RampRow> rows) const {
  std::vector<const RampRow*> sides;
  for (const RampRow& row : rows) {
    if (row.takes_part()) sides.push_back(&row);
  }
  if (sides.empty()) return std::nullopt;
  if (sides.front()->steps.empty()) return first;
  const double highest = sides.front()->steps.back().offered;
  if (highest < most &&
      std::ranges::any_of(sides, [&](const RampRow* row) { return may_go_higher(*row, *this); }))
    return std::min(highest * factor, most);

  // The side whose limit is least well known goes first, in case the budget ends.
  std::optional<double> chosen;
  double widest = 0;
  for (const RampRow* row : sides) {
    if (const RampStep* step = doubtful_step(*row, 1)) return step->offered;
    const std::optional<double> load = load_between(*row, *this);
    if (!load) continue;
    const double width =
        row->best_step() ? row->limiting_step()->offered / row->best_step()->offered : INFINITY;
    if (width > widest) std::tie(widest, chosen) = std::pair{width, load};
  }
  if (chosen) return chosen;

  // A shared machine can be slow for many seconds on end. So the rest of the budget goes to the doubts, and
  // to the highest step, which shows what a side can do flat out.
  for (unsigned repeats = 1; repeats <= kMostRepeats && !is_threads; ++repeats) {
    for (const RampRow* row : sides) {
      if (const RampStep* step = doubtful_step(*row, repeats + 1)) return step->offered;
      const RampStep* limiting = row->limiting_step();
      if (limiting && !limiting->kept_up && row->steps.back().repeats < repeats) return highest;
    }
  }
  return std::nullopt;
}

}  // namespace impel
