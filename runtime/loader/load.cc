// Loading a compiled image. The dynamic linker runs one image's constructors at a time, but other threads may
// be sending meanwhile.
#include <objc/hooks.h>
#include <objc/objc-arc.h>

#include <algorithm>
#include <utility>

#include "abi/gcc_library.h"
#include "base/fatal.h"
#include "base/immortal.h"
#include "base/pointer_map.h"
#include "classes/category.h"
#include "classes/class_table.h"
#include "classes/setup.h"
#include "introspection/protocols.h"
#include "loader/images.h"
#include "rcu/reclaim.h"
#include "selectors/images.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

template <typename Item>
struct Section {
  Item* start;
  Item* stop;

  [[nodiscard]] Item* begin() const { return start; }
  [[nodiscard]] Item* end() const { return stop; }
};

struct ClassAlias {
  const char* name;
  Class* cls;
};

struct ConstantString {
  Class isa;
  uint32_t flags;
  uint32_t length;
  uint32_t size;
  uint32_t hash;
  const char* characters;
};

// What each compiled program or library hands to __objc_load: the bounds of its sections. Any may hold
// all-zero placeholders.
struct Image {
  uint64_t version;  // arrives as 0
  Section<objc_selector> selectors;
  Section<Class> classes;
  Section<Class> class_references;
  Section<objc_category> categories;
  Section<Protocol> protocols;
  Section<Protocol*> protocol_references;
  Section<ClassAlias> aliases;
  Section<ConstantString> strings;
};

constexpr uint64_t kLoadedImage = ~uint64_t{0};

struct Arrival {
  Class cls;
  objc_category* category;
};

// In order of arrival, which decides whose methods win.
constinit Immortal<std::vector<objc_category*>> waiting_categories IMPEL_GUARDED_BY(classes_lock());

// +load goes to classes first, each after its superclasses, and then to categories, in link order. Each is
// called directly, so a category's does not hide its class's.
struct LoadMethod {
  Class cls;
  IMP imp;
  bool in_category;
};

constinit Immortal<std::vector<LoadMethod>> pending_loads IMPEL_GUARDED_BY(classes_lock());
constinit Immortal<PointerMap<IMP>> pending_classes IMPEL_GUARDED_BY(classes_lock());

bool superclasses_loaded(Class cls) {
  while (cls != nullptr && cls->has(kLoaded) && !cls->has(kSetUp)) cls = cls->parent();
  return cls == nullptr || cls->has(kSetUp);
}

// Appends the class's +load to `due`, after those of its superclasses. `seen` holds the classes whose turn
// has come already, so that no chain is walked twice.
void take_with_superclasses(Class cls, PointerMap<bool>& seen, std::vector<LoadMethod>& due)
    IMPEL_REQUIRES(classes_lock()) {
  const auto first = std::ssize(due);
  for (; cls != nullptr && !std::exchange(seen[cls], true); cls = cls->parent()) {
    if (const IMP imp = pending_classes->take(cls)) due.push_back({cls, imp, false});
  }
  std::reverse(due.begin() + first, due.end());
}

std::vector<LoadMethod> take_due() {
  Guard guard{classes_lock()};
  std::vector<LoadMethod> due;
  std::vector<LoadMethod> categories;
  PointerMap<bool> seen;
  for (const LoadMethod& method : std::exchange(*pending_loads, {})) {
    if (!superclasses_loaded(method.cls)) {
      pending_loads->push_back(method);
      continue;
    }
    set_up_locked(method.cls);
    if (method.in_category) {
      categories.push_back(method);
    } else {
      take_with_superclasses(method.cls, seen, due);
    }
  }
  due.insert(due.end(), categories.begin(), categories.end());
  return due;
}

// For a class as it loads (`category` is null), or a category as it is attached.
void note_load_method(Class cls, const objc_category* category) IMPEL_REQUIRES(classes_lock()) {
  MethodList* list = category != nullptr ? category->class_methods : cls->isa->methods.load();
  if (list == nullptr) return;
  for (const objc_method& method : list->items()) {
    if (method.selector->key != known(Known::kLoad)->key) continue;
    pending_loads->push_back({cls, method.imp.load(), category != nullptr});
    if (category == nullptr) (*pending_classes)[cls] = method.imp.load();
  }
}

// Calls those that are due. One whose superclass is in an image that has not loaded waits for it.
void call_load_methods() {
  for (const LoadMethod& method : take_due()) {
    void* pool = objc_autoreleasePoolPush();
    reinterpret_cast<void (*)(Class, SEL)>(method.imp)(method.cls, known(Known::kLoad));
    objc_autoreleasePoolPop(pool);
  }
}

void load_protocols(const Image& image) {
  for (Protocol& protocol : image.protocols) {
    if (protocol.name != nullptr) load_protocol(&protocol);
  }
  for (Protocol*& reference : image.protocol_references) {
    if (reference != nullptr) reference = load_protocol(reference);
  }
}

void load_classes(const Image& image, std::vector<Arrival>& arrivals) IMPEL_REQUIRES(classes_lock()) {
  for (Class cls : image.classes) {
    // If two images define one class, the dynamic linker may bind both to the first definition.
    if (cls == nullptr || cls->has(kLoaded)) continue;
    link_pair(cls);
    if (!register_class(cls)) warn("class %s is defined twice; its name finds the first", cls->name);
    note_load_method(cls, nullptr);
    arrivals.push_back({cls, nullptr});
  }
  for (const ClassAlias& alias : image.aliases) {
    if (alias.name != nullptr && *alias.cls != nullptr) register_alias(alias.name, *alias.cls);
  }
  for (const ConstantString& string : image.strings) {
    if (string.isa != nullptr && !string.isa->has(kImmortal)) string.isa->set(kImmortal);
  }
}

void load_categories(const Image& image, std::vector<Arrival>& arrivals) IMPEL_REQUIRES(classes_lock()) {
  for (objc_category& category : image.categories) {
    if (category.class_name != nullptr) waiting_categories->push_back(&category);
  }
  std::vector<objc_category*> still_waiting;
  for (objc_category* category : *waiting_categories) {
    Class cls = class_named(category->class_name);
    if (cls == nullptr) {
      still_waiting.push_back(category);
      continue;
    }
    note_load_method(cls, category);
    attach_category(cls, *category);
    arrivals.push_back({cls, category});
  }
  waiting_categories->swap(still_waiting);
}

}  // namespace

IMPEL_API void __objc_load(void* sections) {
  auto* image = static_cast<Image*>(sections);
  if (image->version == kLoadedImage) return;
  if (image->version != 0) fatal("an image has an unknown ABI: compile with -fobjc-runtime=gnustep-2.2");
  if (serves_gcc()) {
    fatal(
        "an image was compiled for libobjc2, in a program that uses GCC's runtime: compile it with gcc, or "
        "with clang -fobjc-runtime=gcc");
  }
  image->version = kLoadedImage;

  load_selectors(image->selectors);
  const LoadedImage& loaded = add_image(image, image->selectors);
  load_protocols(*image);
  std::vector<Arrival> arrivals;
  {
    Guard guard{classes_lock()};
    load_classes(*image, arrivals);
    load_categories(*image, arrivals);
  }
  reclaim_if_due();
  announce_image(loaded);
  call_load_methods();
  for (const Arrival& arrival : arrivals) {
    if (_objc_load_callback != nullptr) _objc_load_callback(arrival.cls, arrival.category);
  }
}
