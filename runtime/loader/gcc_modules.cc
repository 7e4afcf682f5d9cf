// Loading the modules of a program that was built for GCC's runtime. A module is one source file, and they
// come in link order, so what one defines may have to wait for a class from a later one.
// 1. A class is registered once its superclass is.
// 2. No +load runs while any class is waiting.
// 3. A class's +load comes after its superclasses', and is followed by its categories'.
// 4. A class's categories are attached in this order, and the last one's methods win: those in its own
//    module, those that came before it from the latest to the earliest, and the rest as they come.
// Programs come to depend on these orders, so they are the ones that GCC's runtime has.
#include "loader/gcc_modules.h"

#include <dlfcn.h>
#include <objc/hooks.h>

#include <string_view>
#include <unordered_map>
#include <utility>

#include "abi/gcc_library.h"
#include "abi/object.h"
#include "base/fatal.h"
#include "base/immortal.h"
#include "base/pointer_map.h"
#include "classes/category.h"
#include "classes/class_table.h"
#include "classes/members.h"
#include "classes/search.h"
#include "loader/gcc_definitions.h"
#include "loader/images.h"
#include "rcu/reclaim.h"
#include "selectors/selectors.h"

namespace impel::gcc {
namespace {

// A class, or one of its categories, for _objc_load_callback.
struct Definition {
  Class cls;
  Category* category;
};

// What is left to do, outside the lock, for modules that are in place.
struct Loaded {
  std::vector<Definition> definitions;  // the newest module's first
  std::unordered_map<Class, std::vector<IMP>> load_methods;
};

class ModuleLoader {
 public:
  void add(Symbols& symbols) IMPEL_REQUIRES(classes_lock()) {
    modules_.push_back(&symbols);
    for (ClassDefinition* definition : symbols.classes()) {
      if (definition->first_module != nullptr) continue;
      definition->first_module = &symbols;
      add_class(*definition);
    }
    for (Category* category : symbols.categories()) add_category(*category);
    for (ClassDefinition* definition : symbols.classes()) add_early_categories(definition->name);
    for (StaticInstances** list = symbols.static_instances(); list != nullptr && *list != nullptr; ++list)
      add_instances(**list);
  }

  Loaded take_loaded() {
    if (waiting_classes_ != 0) return {};
    Loaded loaded{{}, std::exchange(load_methods_, {})};
    for (; !modules_.empty(); modules_.pop_back()) {
      for (ClassDefinition* definition : modules_.back()->classes()) {
        if (definition->first_module == modules_.back() && definition->decoded != nullptr)
          loaded.definitions.push_back({definition->decoded, nullptr});
      }
      for (Category* category : modules_.back()->categories()) {
        if (Class cls = class_named(category->class_name)) loaded.definitions.push_back({cls, category});
      }
    }
    return loaded;
  }

 private:
  // What waits for the class of one name to be registered.
  struct Waiting {
    bool has_arrived = false;  // but waits for its own superclass
    std::vector<ClassDefinition*> subclasses;
    std::vector<Category*> categories;  // in the order in which to attach them
    std::vector<StaticInstances*> instances;
  };

  void add_class(ClassDefinition& definition) IMPEL_REQUIRES(classes_lock()) {
    load_protocols_in(definition.protocols);
    const char* superclass_name = definition.superclass_name;
    Class superclass = superclass_name != nullptr ? class_named(superclass_name) : nullptr;
    if (superclass_name == nullptr || superclass != nullptr)
      return define_with_subclasses(definition, superclass);
    waiting_[superclass_name].subclasses.push_back(&definition);
    waiting_[definition.name].has_arrived = true;
    ++waiting_classes_;
  }

  void add_category(Category& category) IMPEL_REQUIRES(classes_lock()) {
    load_protocols_in(category.protocols);
    if (Class cls = class_named(category.class_name)) return attach(category, cls);
    const auto waiting = waiting_.find(category.class_name);
    const bool has_arrived = waiting != waiting_.end() && waiting->second.has_arrived;
    (has_arrived ? waiting->second.categories : early_categories_[category.class_name]).push_back(&category);
  }

  void add_early_categories(const char* class_name) IMPEL_REQUIRES(classes_lock()) {
    const auto early = early_categories_.extract(class_name);
    if (early.empty()) return;
    for (; !early.mapped().empty(); early.mapped().pop_back()) add_category(*early.mapped().back());
  }

  void add_instances(StaticInstances& instances) {
    if (Class cls = class_named(instances.class_name)) return give_class(instances, cls);
    waiting_[instances.class_name].instances.push_back(&instances);
  }

  void define_with_subclasses(ClassDefinition& first, Class first_superclass) IMPEL_REQUIRES(classes_lock()) {
    std::vector<std::pair<ClassDefinition*, Class>> ready{{&first, first_superclass}};
    for (size_t next = 0; next < ready.size(); ++next) {
      Class cls = define(*ready[next].first, ready[next].second);
      const auto entry = waiting_.extract(cls->name);
      if (entry.empty()) continue;
      for (Category* category : entry.mapped().categories) attach(*category, cls);
      for (StaticInstances* instances : entry.mapped().instances) give_class(*instances, cls);
      for (ClassDefinition* subclass : entry.mapped().subclasses) ready.emplace_back(subclass, cls);
      waiting_classes_ -= entry.mapped().subclasses.size();
    }
  }

  // A second class of one name is passed over, and the first is returned.
  Class define(ClassDefinition& definition, Class superclass) IMPEL_REQUIRES(classes_lock()) {
    Class cls = class_named(definition.name);
    const bool is_first = cls == nullptr;
    if (is_first) cls = definition.decoded = decode_class(definition, superclass);
    definition.superclass = superclass;
    definition.metaclass->superclass = superclass != nullptr ? superclass->isa : cls;
    if (is_first) {
      note_load_method(cls, cls->isa->methods.load(std::memory_order_relaxed));
      register_class(cls);
    }
    return cls;
  }

  void attach(Category& category, Class cls) IMPEL_REQUIRES(classes_lock()) {
    const objc_category decoded = decode_category(category, cls);
    note_load_method(cls, decoded.class_methods);
    attach_category(cls, decoded);
  }

  static void give_class(StaticInstances& instances, Class cls) {
    const bool are_protocols = std::string_view{cls->name} == "Protocol";
    for (id* object = instances.items(); *object != nullptr; ++object) {
      if (are_protocols) {
        load_protocol(reinterpret_cast<Protocol*>(*object));
      } else {
        isa_of(*object).store(cls, std::memory_order_release);
      }
    }
  }

  void note_load_method(Class cls, impel::MethodList* list) {
    if (list == nullptr) return;
    for (const objc_method& method : list->items()) {
      if (method.selector->key == known(Known::kLoad)->key) load_methods_[cls].push_back(method.imp.load());
    }
  }

  std::unordered_map<std::string_view, Waiting> waiting_;
  size_t waiting_classes_ = 0;
  // Those that came before their class, by its name.
  std::unordered_map<std::string_view, std::vector<Category*>> early_categories_;
  // These two gather until no class is waiting.
  std::vector<Symbols*> modules_;
  std::unordered_map<Class, std::vector<IMP>> load_methods_;
};

// Never destroyed, since a destructor may still load a bundle.
ModuleLoader* module_loader IMPEL_GUARDED_BY(classes_lock()) = nullptr;

// Goes down the tree of classes depth first. Of two siblings, the one that the definitions reach last is
// first.
void call_loads(const Loaded& loaded) {
  if (loaded.load_methods.empty()) return;
  std::unordered_map<Class, std::vector<Class>> subclasses;  // the roots are under null
  PointerMap<bool> seen;
  for (const Definition& each : loaded.definitions) {
    for (Class cls = each.cls; cls != nullptr && !std::exchange(seen[cls], true); cls = cls->parent())
      subclasses[cls->parent()].push_back(cls);
  }
  for (std::vector<Class> pending = subclasses[nullptr]; !pending.empty();) {
    Class cls = pending.back();
    pending.pop_back();
    pending.insert(pending.end(), subclasses[cls].begin(), subclasses[cls].end());
    const auto methods = loaded.load_methods.find(cls);
    if (methods == loaded.load_methods.end()) continue;
    for (IMP load : methods->second) reinterpret_cast<void (*)(Class, SEL)>(load)(cls, known(Known::kLoad));
  }
}

void load_module(Module& module) {
  if (image_containing(&module) == nullptr) announce_image(add_image(&module, {}));
  load_selector_table(module.symbols->selectors);
  Loaded loaded;
  {
    Guard guard{classes_lock()};
    if (module_loader == nullptr) module_loader = new ModuleLoader;
    module_loader->add(*module.symbols);
    loaded = module_loader->take_loaded();
  }
  reclaim_if_due();
  call_loads(loaded);
  for (const Definition& each : loaded.definitions) {
    if (_objc_load_callback != nullptr)
      _objc_load_callback(each.cls, reinterpret_cast<objc_category*>(each.category));
  }
}

}  // namespace
}  // namespace impel::gcc

void impel::start_gcc_library() {
  static constexpr GccServices kServices{.add_ivar = class_addIvar,
                                         .add_method = class_addMethod,
                                         .add_protocol = class_addProtocol,
                                         .allocate_class_pair = objc_allocateClassPair,
                                         .dispose_class_pair = objc_disposeClassPair,
                                         .copy_ivar_list = class_copyIvarList,
                                         .find_ivar = class_getInstanceVariable,
                                         .copy_method_list = class_copyMethodList,
                                         .list_classes = objc_getClassList,
                                         .typed_selectors = typed_selectors,
                                         .find_method = find_method,
                                         .adopts_protocol = adopts_protocol,
                                         .protocols_of = protocols_of,
                                         .first_untyped_selector = gcc::first_untyped_selector};
  if (!serves_gcc()) return;
  if (dlsym(RTLD_DEFAULT, "class_createInstance") == reinterpret_cast<void*>(class_createInstance))
    fatal(
        "libimpel.so hides the calls of libobjc.so.4: do not preload or link it in a program for GCC's "
        "runtime");
  impel_gcc_library.start(kServices);
}

IMPEL_API void __objc_exec_class(void* emitted) {
  using namespace impel;
  auto* module = static_cast<gcc::Module*>(emitted);
  if (module == nullptr || module->version != gcc::Module::kVersion)
    fatal(
        "an image was compiled for version 1 of GNUstep's ABI: compile it with clang "
        "-fobjc-runtime=gnustep-2.2");
  if (!serves_gcc()) {
    fatal(
        "an image was compiled for GCC's runtime, in a program that was not: link the program with GCC's "
        "-lobjc, or compile the image with clang -fobjc-runtime=gnustep-2.2");
  }
  gcc::load_module(*module);
}
