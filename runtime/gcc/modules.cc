// Loading the modules of a program that was built for GCC's runtime. A module is one source file, and they
// come in link order, so what one defines may have to wait for a class from a later one.
// 1. A class is registered once its superclass is, which may be a class that is made at run time.
// 2. No +load runs while any class is waiting.
// 3. A class's +load comes after its superclasses', and is followed by its categories'.
// 4. A class's categories are attached in this order, and the last one's methods win: those in its own
//    module, those that came before it from the latest to the earliest, and the rest as they come.
// Programs come to depend on these orders, so they are the ones that GCC's runtime has.
#include <objc/hooks.h>

#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "abi/object.h"
#include "base/pointer_map.h"
#include "classes/category.h"
#include "classes/class_table.h"
#include "classes/initialize.h"
#include "gcc/definitions.h"
#include "gcc/library.h"
#include "loader/abi_loader.h"
#include "loader/images.h"
#include "loader/load_methods.h"
#include "rcu/reclaim.h"

namespace impel::gcc {
namespace {

// A class, or one of its categories, for _objc_load_callback.
struct Definition {
  Class cls;
  Category* category;
};

struct PendingLoad {
  IMP imp = nullptr;
  LoadOf owner{};
};

// What is left to do, outside the lock, for modules that are in place.
struct Loaded {
  std::vector<Definition> definitions;  // the newest module's first
  // Others that may have +load methods: those that were made at run time, and those that were held up.
  std::vector<Class> others;
  bool has_load_methods = false;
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

  [[nodiscard]] bool awaits(const char* class_name) const {
    return waiting_.contains(class_name) || early_categories_.contains(class_name);
  }

  void add_made(Class cls) IMPEL_REQUIRES(classes_lock()) {
    awaited_.push_back(cls);
    wake_waiters(cls);
    add_early_categories(cls->name);
  }

  // Its `imp` is null if the class has none left for now. They stay here until their turn, so that a bundle
  // that is opened from a +load can call those of its superclasses first.
  PendingLoad take_load_method(Class cls) IMPEL_REQUIRES(classes_lock()) {
    const auto found = load_methods_.find(cls);
    if (found == load_methods_.end()) return {};
    if (is_held_up(cls)) {
      held_up_.push_back(cls);
      return {};
    }
    const PendingLoad first = found->second.front();
    found->second.erase(found->second.begin());
    if (found->second.empty()) load_methods_.erase(found);
    return first;
  }

  // Those that were held up and no longer are.
  Loaded take_released() IMPEL_REQUIRES(classes_lock()) {
    Loaded released;
    for (Class cls : std::exchange(held_up_, {}))
      (is_held_up(cls) ? held_up_ : released.others).push_back(cls);
    released.has_load_methods = !released.others.empty();
    return released;
  }

  Loaded take_loaded() {
    if (waiting_classes_ != 0) return {};
    Loaded loaded{{}, std::exchange(awaited_, {}), !load_methods_.empty()};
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
      return wake_waiters(define(definition, superclass));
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

  // Goes down through the subclasses that waited, breadth first.
  void wake_waiters(Class first) IMPEL_REQUIRES(classes_lock()) {
    std::vector<std::pair<ClassDefinition*, Class>> ready;
    for (size_t next = 0; next <= ready.size(); ++next) {
      Class cls = next == 0 ? first : define(*ready[next - 1].first, ready[next - 1].second);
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
    definition.metaclass->superclass = superclass != nullptr ? superclass->isa : cls->isa->parent();
    if (is_first) {
      note_load_method(cls, cls->isa->methods.load(std::memory_order_relaxed), LoadOf::kClass);
      register_class(cls);
    }
    return cls;
  }

  void attach(Category& category, Class cls) IMPEL_REQUIRES(classes_lock()) {
    const objc_category decoded = decode_category(category, cls);
    note_load_method(cls, decoded.class_methods, LoadOf::kCategory);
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

  void note_load_method(Class cls, impel::MethodList* list, LoadOf owner) IMPEL_REQUIRES(classes_lock()) {
    if (IMP load = expect_load_method(cls, list)) load_methods_[cls].push_back({load, owner});
  }

  std::unordered_map<std::string_view, Waiting> waiting_;
  size_t waiting_classes_ = 0;
  // Those that came before their class, by its name.
  std::unordered_map<std::string_view, std::vector<Category*>> early_categories_;
  // These gather until no class is waiting.
  std::vector<Symbols*> modules_;
  std::vector<Class> awaited_;
  std::unordered_map<Class, std::vector<PendingLoad>> load_methods_;
  std::vector<Class> held_up_;
};

// Never destroyed, since a destructor may still load a bundle.
ModuleLoader* module_loader IMPEL_GUARDED_BY(classes_lock()) = nullptr;

PendingLoad next_load_method(Class cls) {
  Guard guard{classes_lock()};
  return module_loader->take_load_method(cls);
}

Loaded next_released() {
  Guard guard{classes_lock()};
  return module_loader->take_released();
}

// Goes down the tree of classes depth first. Of two siblings, the one that the definitions reach last is
// first.
void call_loads(const Loaded& loaded) {
  if (!loaded.has_load_methods) return;
  std::unordered_map<Class, std::vector<Class>> subclasses;  // the roots are under null
  PointerMap<bool> seen;
  const auto add_to_tree = [&](Class cls) {
    for (; cls != nullptr && !std::exchange(seen[cls], true); cls = cls->parent())
      subclasses[cls->parent()].push_back(cls);
  };
  for (const Definition& each : loaded.definitions) add_to_tree(each.cls);
  for (Class cls : loaded.others) add_to_tree(cls);
  for (std::vector<Class> pending = subclasses[nullptr]; !pending.empty();) {
    Class cls = pending.back();
    pending.pop_back();
    pending.insert(pending.end(), subclasses[cls].begin(), subclasses[cls].end());
    for (PendingLoad load; (load = next_load_method(cls)).imp != nullptr;)
      call_load_method(cls, load.imp, load.owner);
  }
}

// Takes a module, or else a class that was made at run time.
void load(Symbols* symbols, Class made) {
  Loaded loaded;
  {
    std::optional<LoadMonitor> monitor{std::in_place};
    {
      Guard guard{classes_lock()};
      if (module_loader == nullptr) module_loader = new ModuleLoader;
      symbols != nullptr ? module_loader->add(*symbols) : module_loader->add_made(made);
      loaded = module_loader->take_loaded();
    }
    reclaim_if_due();
    if (symbols == nullptr) monitor.reset();
    call_loads(loaded);
    for (Loaded released; (released = next_released()).has_load_methods;) call_loads(released);
  }
  for (const Definition& each : loaded.definitions) {
    if (_objc_load_callback != nullptr)
      _objc_load_callback(each.cls, reinterpret_cast<objc_category*>(each.category));
  }
}

}  // namespace
}  // namespace impel::gcc

using namespace impel;

bool impel::is_in_use() { return true; }

void impel::add_classes_of_abi() { gcc::define_root_classes(); }

bool impel::is_awaited(const char* class_name) {
  return gcc::module_loader != nullptr && gcc::module_loader->awaits(class_name);
}

void impel::resume_loading(Class cls) { gcc::load(nullptr, cls); }

IMPEL_API void __objc_exec_class(void* emitted) {
  auto* module = static_cast<gcc::Module*>(emitted);
  refuse_version_1(module);
  if (image_containing(module) == nullptr) announce_image(add_image(module, {}));
  gcc::load_selector_table(module->symbols->selectors);
  gcc::load(module->symbols, nullptr);
}
