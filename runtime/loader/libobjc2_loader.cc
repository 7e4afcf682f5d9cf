// Loading an image that was compiled for libobjc2. The dynamic linker runs one image's constructors at a
// time, but other threads may be sending meanwhile.
#include <objc/hooks.h>
#include <objc/objc-arc.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/fatal.h"
#include "base/immortal.h"
#include "base/pointer_map.h"
#include "blocks/block_classes.h"
#include "classes/category.h"
#include "classes/class_table.h"
#include "classes/initialize.h"
#include "classes/setup.h"
#include "introspection/protocols.h"
#include "loader/abi_loader.h"
#include "loader/images.h"
#include "loader/load_methods.h"
#include "rcu/reclaim.h"
#include "selectors/images.h"
#include "selectors/selectors.h"

// Defined by libobjc.so.4.
IMPEL_API __attribute__((weak)) const int impel_gcc_library;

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

// +load goes to classes first, each after its superclasses, and then to categories, in link order.
struct LoadMethod {
  Class cls;
  IMP in_category;  // null for the class's own
};

// Those that are not yet due.
constinit Immortal<std::vector<LoadMethod>> pending_loads IMPEL_GUARDED_BY(classes_lock());
// A class's own +load stays here until it is called. So if another +load opens a bundle with a subclass, that
// call of the loader can bring it forward.
constinit Immortal<PointerMap<IMP>> uncalled_loads IMPEL_GUARDED_BY(classes_lock());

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
    if (uncalled_loads->find(cls) != nullptr) due.push_back({cls, nullptr});
  }
  std::reverse(due.begin() + first, due.end());
}

std::vector<LoadMethod> take_due() {
  Guard guard{classes_lock()};
  std::vector<LoadMethod> due;
  std::vector<LoadMethod> categories;
  PointerMap<bool> seen;
  for (const LoadMethod& method : std::exchange(*pending_loads, {})) {
    if (!superclasses_loaded(method.cls) || is_held_up(method.cls)) {
      pending_loads->push_back(method);
      continue;
    }
    set_up_locked(method.cls);
    take_with_superclasses(method.cls, seen, due);
    if (method.in_category != nullptr) categories.push_back(method);
  }
  due.insert(due.end(), categories.begin(), categories.end());
  return due;
}

// For a class as it loads (`category` is null), or a category as it is attached.
void note_load_method(Class cls, const objc_category* category) IMPEL_REQUIRES(classes_lock()) {
  IMP load =
      expect_load_method(cls, category != nullptr ? category->class_methods : cls->isa->methods.load());
  if (load == nullptr) return;
  pending_loads->push_back({cls, category != nullptr ? load : nullptr});
  if (category == nullptr) (*uncalled_loads)[cls] = load;
}

IMP take_uncalled_load(Class cls) {
  Guard guard{classes_lock()};
  return uncalled_loads->take(cls);
}

// Calls these, and then any that they held up. One whose superclass is in an image that has not loaded waits
// for it.
void call_load_methods(std::vector<LoadMethod> due) {
  for (; !due.empty(); due = take_due()) {
    for (const auto& [cls, in_category] : due) {
      IMP load = in_category != nullptr ? in_category : take_uncalled_load(cls);
      if (load == nullptr) continue;
      void* pool = objc_autoreleasePoolPush();
      call_load_method(cls, load, in_category != nullptr ? LoadOf::kCategory : LoadOf::kClass);
      objc_autoreleasePoolPop(pool);
    }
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

void attach_waiting_categories(std::vector<Arrival>& arrivals) IMPEL_REQUIRES(classes_lock()) {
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

// Without an image, it only goes on with what was waiting.
void load_definitions(const Image* image, const LoadedImage* place) {
  std::vector<Arrival> arrivals;
  {
    std::optional<LoadMonitor> monitor{std::in_place};
    {
      Guard guard{classes_lock()};
      if (image != nullptr) {
        load_classes(*image, arrivals);
        for (objc_category& category : image->categories) {
          if (category.class_name != nullptr) waiting_categories->push_back(&category);
        }
      }
      attach_waiting_categories(arrivals);
    }
    reclaim_if_due();
    if (image != nullptr) announce_image(*place);
    std::vector<LoadMethod> due = take_due();
    if (image == nullptr) monitor.reset();
    call_load_methods(std::move(due));
  }
  for (const Arrival& arrival : arrivals) {
    if (_objc_load_callback != nullptr) _objc_load_callback(arrival.cls, arrival.category);
  }
}

}  // namespace

bool impel::is_in_use() { return &impel_gcc_library == nullptr; }

void impel::add_classes_of_abi() { register_block_classes(); }

bool impel::is_awaited(const char* class_name) {
  return std::ranges::any_of(*waiting_categories, [class_name](const objc_category* category) {
    return std::strcmp(category->class_name, class_name) == 0;
  });
}

void impel::resume_loading(Class /*cls*/) { load_definitions(nullptr, nullptr); }

IMPEL_API void __objc_load(void* sections) {
  auto* image = static_cast<Image*>(sections);
  if (image->version == kLoadedImage) return;
  if (image->version != 0) fatal("an image has an unknown ABI: compile with -fobjc-runtime=gnustep-2.2");
  if (!is_in_use()) {
    fatal(
        "an image was compiled for libobjc2, in a program that uses GCC's runtime: compile it with gcc, or "
        "with clang -fobjc-runtime=gcc");
  }
  image->version = kLoadedImage;

  load_selectors(image->selectors);
  const LoadedImage& place = add_image(image, image->selectors);
  load_protocols(*image);
  load_definitions(image, &place);
}

IMPEL_API void __objc_exec_class(void* module) {
  refuse_version_1(static_cast<gcc::Module*>(module));
  ensure_started();  // which has a message for a program that has libobjc.so.4 too
  fatal(
      "an image was compiled for GCC's runtime, in a program that was not, and a process can have only one "
      "ABI: "
      "link the program with GCC's -lobjc, or compile the image with clang -fobjc-runtime=gnustep-2.2");
}
