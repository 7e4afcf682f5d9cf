#include "classes/setup.h"

#include "base/fatal.h"
#include "cache/table.h"
#include "classes/hierarchy.h"
#include "classes/ivar_layout.h"
#include "classes/traits.h"
#include "classes/version.h"

namespace impel {
namespace {

// Lists that were added since it loaded were prepared then.
void prepare_own_list(Class cls) {
  for (MethodList* list = cls->methods.load(std::memory_order_relaxed); list != nullptr; list = list->next) {
    if (list->version >= kFirstVersion) continue;
    for (objc_method& method : list->items()) method.prepare();
  }
}

}  // namespace

void link_pair(Class cls) {
  Class root = cls;
  while (root->parent() != nullptr) root = root->parent();
  Class meta = cls->isa;
  meta->isa = root->isa;
  meta->superclass.store(cls == root ? cls : cls->parent()->isa, std::memory_order_relaxed);
  meta->instance_class = cls;
  meta->instance_size = sizeof(objc_class);
  for (Class each : {cls, meta}) Table::none().publish_in(each);
  meta->set(kMeta | kImmortal | kLoaded);
  cls->set(kLoaded);
}

void set_up_locked(Class cls) {
  if (cls->has(kSetUp)) return;
  if (!cls->has(kLoaded)) fatal("class %s is used before the image that defines it has loaded", cls->name);
  cls = instance_side(cls);
  if (cls->parent() != nullptr) set_up_locked(cls->parent());
  lay_out_ivars(cls);
  for (Class each : {cls, cls->isa}) prepare_own_list(each);
  for (Class each : {cls, cls->isa}) {
    join_tree(each);
    derive_traits(each);
  }
  for (Class each : {cls->isa, cls}) each->set(kSetUp);
}

}  // namespace impel
