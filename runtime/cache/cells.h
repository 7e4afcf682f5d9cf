// A cell holds the implementation of one method that has been cached. A cache entry names it by a 32-bit
// index, so an entry is one word, and a swizzle reaches every cache with one store. Readers: probes. Writers:
// hold the method's cell lock.
// 1. A method gets its cell once, and keeps it until its class is disposed of.
#pragma once

#include "abi/layout.h"

namespace impel {

struct Cell {
  std::atomic<IMP> imp;
  Method method;
};
static_assert(sizeof(Cell) == 1 << IMPEL_CELL_SHIFT);

}  // namespace impel

extern "C" impel::Cell* impel_cells;

namespace impel {

void start_cells();

// 0 if none is left, and then the method is simply not cached.
uint32_t cell_for(Method method);

void free_cell_of(Method method);

// Prefers the cell, so that a miss never lags behind a hit.
inline IMP implementation_of(Method method) {
  const uint32_t cell = method->cell.load(std::memory_order_acquire);
  return (cell != 0 ? impel_cells[cell].imp : method->imp).load(std::memory_order_acquire);
}

// Returns the old one.
IMP exchange_implementation(Method method, IMP imp);

}  // namespace impel
