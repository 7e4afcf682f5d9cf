#include "cache/cells.h"

#include "base/locks.h"
#include "base/region.h"

impel::Cell* impel_cells;

namespace impel {
namespace {

constexpr size_t kMostCells = size_t{1} << 23;

constinit Region region;
// Free cells are linked through their `method` words.
constinit std::array<Cell*, stripe_count(Rank::kCells)> free_cells{};

}  // namespace

void start_cells() {
  region.reserve(kMostCells * sizeof(Cell));
  impel_cells = static_cast<Cell*>(region.take(sizeof(Cell)));  // index 0 means none
}

uint32_t cell_for(Method method) {
  if (const uint32_t index = method->cell.load(std::memory_order_acquire); index != 0) return index;
  const size_t stripe = stripe_of(Rank::kCells, method);
  Guard guard{lock_of(Rank::kCells, stripe)};
  if (const uint32_t index = method->cell.load(std::memory_order_relaxed); index != 0) return index;

  Cell* cell = free_cells[stripe];
  if (cell != nullptr) {
    free_cells[stripe] = reinterpret_cast<Cell*>(cell->method);
  } else if (cell = static_cast<Cell*>(region.take(sizeof(Cell))); cell == nullptr) {
    return 0;
  }
  cell->imp.store(method->imp.load(std::memory_order_relaxed), std::memory_order_relaxed);
  cell->method = method;
  const auto index = static_cast<uint32_t>(cell - impel_cells);
  // Pairs with the acquires above and in implementation_of(): the cell is filled before it is named.
  method->cell.store(index, std::memory_order_release);
  return index;
}

void free_cell_of(Method method) {
  const uint32_t index = method->cell.load(std::memory_order_relaxed);
  if (index == 0) return;
  const size_t stripe = stripe_of(Rank::kCells, method);
  Guard guard{lock_of(Rank::kCells, stripe)};
  impel_cells[index].method = reinterpret_cast<Method>(free_cells[stripe]);
  free_cells[stripe] = &impel_cells[index];
}

IMP exchange_implementation(Method method, IMP imp) {
  Guard guard{lock_for(Rank::kCells, method)};
  // Pairs with the probe's load of the cell: what the new implementation uses is written before it is called.
  if (const uint32_t index = method->cell.load(std::memory_order_relaxed); index != 0) {
    impel_cells[index].imp.store(imp, std::memory_order_release);
  }
  return method->imp.exchange(imp, std::memory_order_acq_rel);
}

}  // namespace impel
