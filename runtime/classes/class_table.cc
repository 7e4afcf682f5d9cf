#include "classes/class_table.h"

#include <string_view>
#include <unordered_map>

namespace impel {
namespace {

using Names = std::unordered_map<std::string_view, Class>;

struct Tables {
  Names classes;
  Names aliases;
};

// Never destroyed, since exit handlers look classes up.
Tables& tables() IMPEL_REQUIRES(classes_lock()) {
  static Tables* const instance = new Tables;
  return *instance;
}

}  // namespace

Class class_named(const char* name) {
  for (const Names* names : {&tables().classes, &tables().aliases}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  return nullptr;
}

bool register_class(Class cls) {
  if (!tables().classes.emplace(cls->name, cls).second) return false;
  cls->set(kRegistered);
  cls->isa->set(kRegistered);
  return true;
}

bool register_alias(const char* alias, Class cls) {
  return class_named(alias) == nullptr && tables().aliases.emplace(alias, cls).second;
}

void unregister_class(Class cls) {
  if (cls->has(kRegistered)) tables().classes.erase(cls->name);
  std::erase_if(tables().aliases, [cls](const auto& alias) { return alias.second == cls; });
}

std::vector<Class> registered_classes() {
  std::vector<Class> all;
  all.reserve(tables().classes.size());
  for (const auto& [name, cls] : tables().classes) all.push_back(cls);
  return all;
}

}  // namespace impel
