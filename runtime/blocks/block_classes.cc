#include "blocks/block_classes.h"

#include "abi/gcc_library.h"
#include "blocks/block.h"
#include "classes/class_pair.h"
#include "classes/class_table.h"
#include "selectors/selectors.h"

constinit objc_class _NSConcreteGlobalBlock{};
constinit objc_class _NSConcreteStackBlock{};
constinit objc_class _NSConcreteMallocBlock{};

// The same three, whatever the dynamic linker binds those names to.
#pragma GCC visibility push(hidden)
extern objc_class impel_own_global_block __attribute__((alias("_NSConcreteGlobalBlock")));
extern objc_class impel_own_stack_block __attribute__((alias("_NSConcreteStackBlock")));
extern objc_class impel_own_malloc_block __attribute__((alias("_NSConcreteMallocBlock")));
#pragma GCC visibility pop

namespace {

constinit objc_class block_class{};
constinit objc_class metaclasses[4]{};

bool another_library_has_blocks() {
  // Volatile, or the compiler would take each pair to be equal.
  const volatile Class bound[]{&_NSConcreteGlobalBlock, &_NSConcreteStackBlock, &_NSConcreteMallocBlock};
  return bound[0] != &impel_own_global_block || bound[1] != &impel_own_stack_block ||
         bound[2] != &impel_own_malloc_block;
}

}  // namespace

void impel::register_block_classes() {
  // GCC's runtime has no blocks, so GNUstep Base and others define these names, and not as classes.
  if (serves_gcc() && another_library_has_blocks()) return;
  Class meta = metaclasses;
  const auto add = [&meta](Class cls, Class superclass, const char* name, uint32_t flags) {
    add_builtin_class(cls, meta++, superclass, name, sizeof(Block_layout), flags);
  };
  add(&block_class, objc_lookUpClass("Object"), "_NSBlock", 0);
  add(&_NSConcreteGlobalBlock, &block_class, "_NSConcreteGlobalBlock", kImmortal);
  add(&_NSConcreteStackBlock, &block_class, "_NSConcreteStackBlock", kImmortal);
  add(&_NSConcreteMallocBlock, &block_class, "_NSConcreteMallocBlock", 0);

  // Whatever a Foundation adds above this class, the runtime counts its instances and destroys them.
  const auto add_method = [](Known name, void (*method)(Block_layout*)) {
    class_addMethod(&_NSConcreteMallocBlock, known(name), reinterpret_cast<IMP>(method), "v16@0:8");
  };
  add_method(Known::kArcCompliantRetainRelease, [](Block_layout*) {});
  add_method(Known::kDealloc, blocks::destroy);

  if (!serves_gcc()) return;
  Guard guard{classes_lock()};
  for (Class cls : {&block_class, &_NSConcreteGlobalBlock, &_NSConcreteStackBlock, &_NSConcreteMallocBlock})
    unregister_class(cls);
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
