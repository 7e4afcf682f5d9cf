#include "classes/setup.h"

#include <algorithm>
#include <bit>

#include "base/fatal.h"
#include "cache/table.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/traits.h"
#include "classes/version.h"
#include "profile/addresses.h"

namespace impel {
namespace {

// Only the class's own compiled list needs this: any other was prepared when it was added.
void prepare_own_list(Class cls) {
  for (MethodList* list = cls->methods.load(std::memory_order_relaxed); list != nullptr; list = list->next) {
    if (list->version >= kFirstVersion) continue;
    for (objc_method& method : list->items()) method.prepare();
  }
}

int64_t round_up(int64_t value, size_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

// Where the class's tail padding starts.
int64_t end_of_ivars(Class cls) {
  if (cls->ivars == nullptr || cls->ivars->count == 0) return cls->instance_size;
  int64_t end = 0;
  for (const objc_ivar& ivar : cls->ivars->items())
    end = std::max<int64_t>(end, int64_t{*ivar.offset} + ivar.size);
  return end;
}

// The least alignment that explains this much padding.
size_t alignment_for_padding(int64_t padding) {
  return std::bit_ceil(static_cast<size_t>(std::max<int64_t>(padding, 0)) + 1);
}

// Adds a slide to each offset, and returns the last slide. Offsets arrive relative to the end of the
// superclass as the compiler saw it, and are negative in its tail padding. The slide only grows from one ivar
// to the next, so no two can come to overlap.
int64_t slide_ivars(Class cls, std::span<objc_ivar> ivars, int64_t slide) IMPEL_REQUIRES(classes_lock()) {
  if (const int64_t start = *ivars.front().offset; start < 0) {
    slide = std::max(slide, std::max<int64_t>(end_of_ivars(cls->parent()), sizeof(Class)) - start);
  }
  // The compiler records the alignment of an ivar's type, but not an `aligned` attribute on the ivar itself.
  // That shows only as padding, in front of the ivar or at the end of the class.
  const int64_t class_end = -cls->instance_size;
  const size_t end_alignment = alignment_for_padding(class_end - *ivars.back().offset - ivars.back().size);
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
      size_t alignment = std::max(ivar.alignment(), alignment_for_padding(start - previous_end));
      if (end_alignment > sizeof(Class) && (class_end - start) % end_alignment == 0)
        alignment = std::max(alignment, end_alignment);
      // A bit-field in front is taken to fill its whole type, which is all that introspection knows of it.
      slide = round_up((first ? start : std::max(start, previous_end)) + slide, alignment) - start;
      // Padding gives only a lower bound, so such an ivar is taken to need all the alignment that it has.
      if (alignment > std::max(ivar.alignment(), sizeof(Class))) {
        const auto distances = static_cast<size_t>((start + slide) | (class_end - start));
        alignment = std::max(alignment, distances & -distances);
      }
      require_alignment(cls, alignment);
    }
    *ivar.offset = static_cast<int32_t>(start + slide);
    previous_start = start;
    previous_end = end;
  }
  return slide;
}

Class parent_of_root_metaclass(Class root) {
  Class object = rules::kRootMetaclassInheritsObject ? class_named("Object") : nullptr;
  return object != nullptr ? object : root;
}

// The superclass is set up.
void set_up_pair(Class cls) IMPEL_REQUIRES(classes_lock()) {
  if (!cls->has(kLoaded)) fatal("class %s is used before the image that defines it has loaded", cls->name);
  if (!cls->has(kFixedLayout)) lay_out_ivars(cls);
  for (Class each : {cls, cls->isa}) prepare_own_list(each);
  for (Class each : {cls, cls->isa}) {
    join_tree(each);
    derive_traits(each);
  }
  if (is_profiled()) note_class(cls);
  for (Class each : {cls->isa, cls}) each->set(kSetUp);
}

}  // namespace

void link_pair(Class cls) {
  // A metaclass arrives with a null isa. Filling in those on the way up keeps a long chain from being walked
  // again for each of its classes.
  Class top = cls;
  while (top->isa->isa == nullptr && top->parent() != nullptr) top = top->parent();
  if (top->isa->isa == nullptr) top->isa->isa = parent_of_root_metaclass(top)->isa;
  for (Class each = cls; each != top; each = each->parent()) each->isa->isa = top->isa->isa;
  Class meta = cls->isa;
  meta->superclass.store(cls->parent() == nullptr ? parent_of_root_metaclass(cls) : cls->parent()->isa,
                         std::memory_order_relaxed);
  meta->instance_class = cls;
  meta->instance_size = sizeof(objc_class);
  for (Class each : {cls, meta}) Table::none().publish_in(each);
  meta->set(kMeta | kImmortal | kLoaded);
  cls->set(kLoaded);
}

void set_up_locked(Class cls) {
  if (cls->has(kSetUp)) return;
  if (cls->has(kLoaded)) cls = instance_side(cls);
  std::vector<Class> superclasses;
  for (Class each = cls->parent(); each != nullptr && !each->has(kSetUp); each = each->parent())
    superclasses.push_back(each);
  for (; !superclasses.empty(); superclasses.pop_back()) set_up_pair(superclasses.back());
  set_up_pair(cls);
}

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
