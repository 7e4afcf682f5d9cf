#include "classes/ivar_layout.h"

#include <algorithm>
#include <bit>

namespace impel {
namespace {

int64_t round_up(int64_t value, size_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

// Where the class's tail padding starts.
int64_t end_of_ivars(Class cls) {
  if (cls->ivars == nullptr || cls->ivars->count == 0) return cls->instance_size;
  int64_t end = 0;
  for (const objc_ivar& ivar : cls->ivars->items())
    end = std::max<int64_t>(end, int64_t{*ivar.offset} + ivar.size);
  return end;
}

// Offsets arrive relative to the end of the superclass as the compiler saw it, and are negative in its tail
// padding. The slide only ever grows from one ivar to the next, so no two can come to overlap.
int64_t slide_ivars(Class cls, std::span<objc_ivar> ivars, int64_t slide) IMPEL_REQUIRES(classes_lock()) {
  if (const int64_t start = *ivars.front().offset; start < 0) {
    slide = std::max(slide, std::max<int64_t>(end_of_ivars(cls->parent()), sizeof(Class)) - start);
  }
  int64_t previous_start = 0;
  int64_t previous_end = 0;
  for (objc_ivar& ivar : ivars) {
    const int64_t start = *ivar.offset;
    const int64_t end = start + ivar.size;
    const bool first = &ivar == &ivars.front();
    // Bit-fields are not marked, but they overlap their neighbours, and need no alignment.
    const bool bit_field = (&ivar != &ivars.back() && *(&ivar)[1].offset < end) ||
                           (!first && start == previous_start && previous_end > start);
    if (!bit_field) {
      // An `aligned` attribute on the ivar itself shows only as more padding than its type explains.
      const auto padding = static_cast<size_t>(std::clamp<int64_t>(start - previous_end, 0, 255));
      const size_t alignment = std::max(ivar.alignment(), std::bit_ceil(padding + 1));
      // Past the whole of a bit-field's type, which is all that introspection can know of its size.
      slide = round_up((first ? start : std::max(start, previous_end)) + slide, alignment) - start;
      require_alignment(cls, alignment);
    }
    *ivar.offset = static_cast<int32_t>(start + slide);
    previous_start = start;
    previous_end = end;
  }
  return slide;
}

}  // namespace

void lay_out_ivars(Class cls) {
  int64_t slide = 0;
  if (Class parent = cls->parent()) {
    slide = std::max<int64_t>(parent->instance_size, sizeof(Class));
    require_alignment(cls, instance_alignment(parent));
  }
  if (cls->ivars != nullptr && cls->ivars->count > 0) slide = slide_ivars(cls, cls->ivars->items(), slide);
  cls->instance_size = round_up(slide - cls->instance_size, alignof(Class));
}

void require_alignment(Class cls, size_t alignment) {
  const size_t present = instance_alignment(cls);
  if (alignment <= present) return;
  cls->info.fetch_add((std::countr_zero(alignment) - std::countr_zero(present)) << kInstanceAlignmentShift);
}

}  // namespace impel
