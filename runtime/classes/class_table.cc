#include "classes/class_table.h"

#include <objc/hooks.h>

#include <cstring>

#include "abi/rules.h"
#include "base/copy_list.h"
#include "base/fatal.h"
#include "classes/hooks.h"
#include "classes/literal_names.h"
#include "classes/questions.h"
#include "classes/storage.h"
#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"
#include "selectors/selectors.h"

Class (*_objc_lookup_class)(const char* name);

namespace impel {
namespace {

struct Alias {
  const char* name;
  Class cls;
};

constinit ReadMostlyTable<Class> classes_by_name;
constinit ReadMostlyTable<const Alias*> aliases_by_name;

Class find_class(const char* name, uint32_t hash) {
  return classes_by_name.find(hash, [name](Class cls) { return std::strcmp(cls->name, name) == 0; });
}

BOOL no_such_class(const char* /*name*/, Class* /*result*/) { return NO; }

constinit std::atomic<objc_hook_getClass> class_hook{no_such_class};

__attribute__((noinline)) Class ask_class_hook(const char* name) {
  const objc_hook_getClass hook = class_hook.load(std::memory_order_acquire);
  if (hook == no_such_class) return nullptr;
  Class cls = nullptr;
  return ask_unless_open({&class_hook, hash_name(name)}, [&] { return hook(name, &cls) != NO; }) ? cls
                                                                                                 : nullptr;
}

constinit LiteralNames classes_by_literal;

enum class IfMissing { kNil, kEndProgram };

__attribute__((noinline)) id find_class_for_literal(const char* name, IfMissing if_missing) {
  const bool is_required = if_missing == IfMissing::kEndProgram && rules::kNamedClassIsRequired;
  Class cls = is_required ? objc_getRequiredClass(name) : reinterpret_cast<Class>(objc_getClass(name));
  // What a hook supplies may be another class the next time.
  if (cls != nullptr && cls == class_named(name)) classes_by_literal.offer(name, cls);
  return reinterpret_cast<id>(cls);
}

id class_for_literal(const char* name, IfMissing if_missing) {
  Class cls = classes_by_literal.find(name);
  return cls != nullptr ? cls->as_object() : find_class_for_literal(name, if_missing);
}

}  // namespace

Class class_named(const char* name) {
  const uint32_t hash = hash_name(name);
  const ReadSection section;
  if (Class cls = find_class(name, hash)) return cls;
  const Alias* alias =
      aliases_by_name.find(hash, [name](const Alias* each) { return std::strcmp(each->name, name) == 0; });
  return alias != nullptr ? alias->cls : nullptr;
}

bool register_class(Class cls) {
  const uint32_t hash = hash_name(cls->name);
  if (find_class(cls->name, hash) != nullptr) return false;
  cls->set(kRegistered);
  cls->isa->set(kRegistered);
  classes_by_name.insert(hash, cls);
  return true;
}

bool register_alias(const char* alias, Class cls) {
  if (class_named(alias) != nullptr) return false;
  aliases_by_name.insert(hash_name(alias), new (own(cls, sizeof(Alias))) Alias{alias, cls});
  return true;
}

void unregister_class(Class cls) {
  if (cls->has(kRegistered)) classes_by_name.erase(hash_name(cls->name), cls);
  std::vector<const Alias*> aliases;
  aliases_by_name.for_each([&](const Alias* alias) {
    if (alias->cls == cls) aliases.push_back(alias);
  });
  for (const Alias* alias : aliases) aliases_by_name.erase(hash_name(alias->name), alias);
}

std::vector<Class> registered_classes() {
  std::vector<Class> all;
  const ReadSection section;
  classes_by_name.for_each([&all](Class cls) { all.push_back(cls); });
  return all;
}

}  // namespace impel

using namespace impel;

Class objc_lookUpClass(const char* name) {
  if (name == nullptr) return nullptr;
  Class cls = class_named(name);
  return cls != nullptr ? cls : ask_class_hook(name);
}

id objc_getClass(const char* name) {
  Class cls = objc_lookUpClass(name);
  if (cls == nullptr && name != nullptr && _objc_lookup_class != nullptr) cls = _objc_lookup_class(name);
  return reinterpret_cast<id>(cls);
}

id objc_getMetaClass(const char* name) {
  id cls = objc_getClass(name);
  return cls != nullptr ? cls->isa->as_object() : nullptr;
}

Class objc_getRequiredClass(const char* name) {
  id cls = objc_getClass(name);
  if (cls == nullptr) fatal("there is no class named %s", name != nullptr ? name : "(null)");
  return reinterpret_cast<Class>(cls);
}

// These three are what code for GCC's runtime calls to name a class.
id objc_get_class(const char* name) {
  return name != nullptr ? class_for_literal(name, IfMissing::kEndProgram) : nullptr;
}

id objc_lookup_class(const char* name) {
  return name != nullptr ? class_for_literal(name, IfMissing::kNil) : nullptr;
}

id objc_get_meta_class(const char* name) {
  id cls = objc_get_class(name);
  return cls != nullptr ? cls->isa->as_object() : nullptr;
}

void objc_setHook_getClass(objc_hook_getClass hook, objc_hook_getClass* previous) {
  install_hook(class_hook, hook, previous);
}

int objc_getClassList(Class* buffer, int capacity) {
  const std::vector<Class> all = registered_classes();
  const int total = static_cast<int>(all.size());
  if (buffer == nullptr || capacity <= 0) return total;
  // Apple returns the total here too, but GNUstep Base takes the result as the number copied.
  return static_cast<int>(std::copy_n(all.begin(), std::min(total, capacity), buffer) - buffer);
}

Class* objc_copyClassList(unsigned* count) { return copy_list(registered_classes(), count); }

BOOL class_registerAlias_np(Class cls, const char* alias) {
  if (cls == nullptr || alias == nullptr) return NO;
  Guard guard{classes_lock()};
  if (Class named = class_named(alias)) return named == cls;
  return register_alias(own_text(cls, alias), cls);
}

// libobjc2 exports this without declaring it.
IMPEL_API Class alias_getClass(const char* alias) { return objc_lookUpClass(alias); }
