#include "blocks/block_classes.h"

#include "blocks/block.h"
#include "classes/class_pair.h"
#include "selectors/selectors.h"

using impel::builtin_class;
using impel::builtin_metaclass;

// Defined in introspection/protocol_registry.cc.
extern __attribute__((visibility("default"))) objc_class object_class asm("._OBJC_CLASS_Object");

namespace {

constinit objc_class block_metaclass = builtin_metaclass("_NSBlock");
constinit objc_class global_block_metaclass = builtin_metaclass("_NSConcreteGlobalBlock");
constinit objc_class stack_block_metaclass = builtin_metaclass("_NSConcreteStackBlock");
constinit objc_class malloc_block_metaclass = builtin_metaclass("_NSConcreteMallocBlock");
constinit objc_class block_class = builtin_class("_NSBlock", &block_metaclass, &object_class);

}  // namespace

constinit objc_class _NSConcreteGlobalBlock =
    builtin_class("_NSConcreteGlobalBlock", &global_block_metaclass, &block_class, impel::kImmortal);
constinit objc_class _NSConcreteStackBlock =
    builtin_class("_NSConcreteStackBlock", &stack_block_metaclass, &block_class, impel::kImmortal);
constinit objc_class _NSConcreteMallocBlock =
    builtin_class("_NSConcreteMallocBlock", &malloc_block_metaclass, &block_class);

void impel::register_block_classes() {
  add_builtin_class(&block_class, sizeof(Block_layout));
  const auto add = [](Class cls, Class meta, uint32_t flags) {
    // Another library of blocks may have defined the same names, as zeros.
    cls->isa = meta;
    cls->superclass = &block_class;
    cls->name = meta->name;
    cls->set(flags);
    add_builtin_class(cls, sizeof(Block_layout));
  };
  add(&_NSConcreteGlobalBlock, &global_block_metaclass, kImmortal);
  add(&_NSConcreteStackBlock, &stack_block_metaclass, kImmortal);
  add(&_NSConcreteMallocBlock, &malloc_block_metaclass, 0);

  // Whatever a Foundation adds above this class, the runtime counts its instances and destroys them.
  const auto add_method = [](Known name, void (*method)(Block_layout*)) {
    class_addMethod(&_NSConcreteMallocBlock, known(name), reinterpret_cast<IMP>(method), "v16@0:8");
  };
  add_method(Known::kArcCompliantRetainRelease, [](Block_layout*) {});
  add_method(Known::kDealloc, blocks::destroy);
}

// A Foundation calls this to make blocks answer its root class's messages. NO if one already has.
IMPEL_API BOOL objc_create_block_classes_as_subclasses_of(Class superclass) {
  if (block_class.parent() != objc_lookUpClass("Object") || !class_setSuperclass(&block_class, superclass))
    return NO;
  // What retaining a block on the stack means is now the Foundation's to say: GNUstep Base copies it.
  _NSConcreteStackBlock.set(impel::kBlock);
  _NSConcreteStackBlock.info.fetch_and(~impel::kImmortal);
  return YES;
}
