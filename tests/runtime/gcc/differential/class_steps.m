// Steps on classes, their instances and their ivars.
#include <dlfcn.h>

#include "world.h"

extern const char* plugin_path;

STEP(allocate_class, 8) {
  Class superclass = below(6) == 0 ? Nil : any_instance_side();
  Class cls = objc_allocateClassPair(superclass, any_class_name(), (size_t)below(2) * 24);
  show_class(cls);
  if (!cls) return;
  remember_class(cls);
  if (!superclass) show_number(class_addIvar(cls, "isa", sizeof(Class), 3, "#"));
  if (below(2)) return;
  say(" registered");
  objc_registerClassPair(cls);
}

STEP(register_class, 6) {
  Class cls = any_class();
  objc_registerClassPair(cls);
  show_number(is_registered(cls));
}

STEP(dispose_class, 1) {
  Class cls = any_class();
  if (!is_registered(cls)) forget_class(cls);
  objc_disposeClassPair(cls);
}

STEP(describe_class, 4) {
  Class cls = any_class();
  if (!class_isMetaClass(cls) || is_registered(cls)) {
    show_class(class_getSuperclass(cls));
    show_class(object_getClass((id)cls));
    show_text(object_getClassName((id)cls));
  }
  show_number(class_getVersion(cls));
  if (!class_isMetaClass(cls)) show_number((long)class_getInstanceSize(cls));
}

STEP(set_version, 1) { class_setVersion(any_class(), (int)below(9) - 4); }

// Compiled code names a class through these.
Class objc_get_class(const char* name);
Class objc_lookup_class(const char* name);
Class objc_get_meta_class(const char* name);

STEP(find_class, 4) {
  static Class (*const finders[])(const char*) = {objc_getClass,         objc_lookUpClass, objc_getMetaClass,
                                                  objc_getRequiredClass, objc_get_class,   objc_lookup_class,
                                                  objc_get_meta_class};
  const unsigned finder = below(COUNT(finders));
  show_number(finder);
  const char* name = any_class_name();
  if (name || finder < 4) show_class(finders[finder](name));
}

static Class on_unknown_class(const char* name) {
  say(" [asked for %s]", name);
  return below(2) ? any_registered_class() : Nil;
}

STEP(set_unknown_class_handler, 1) {
  show_number(objc_setGetUnknownClassHandler(below(3) ? on_unknown_class : NULL) != NULL);
}

static int by_name(const void* first, const void* second) {
  return strcmp(class_getName(*(const Class*)first), class_getName(*(const Class*)second));
}

STEP(list_classes, 1) {
  Class all[64];
  show_number(objc_getClassList(NULL, (int)below(3) - 1));
  show_number(objc_getClassList(all, (int)below(5) - 1));
  const int count = objc_getClassList(all, COUNT(all));
  qsort(all, count, sizeof(Class), by_name);
  for (int i = 0; i < count; ++i) show_class(all[i]);
}

static void on_load(Class cls, struct objc_category* category) {
  say(" [loaded %s%s]", class_getName(cls), category ? "'s category" : "");
}

STEP(set_load_callback, 1) { _objc_load_callback = below(3) ? on_load : NULL; }

STEP(load_plugin, 1) {
  if (may_add_methods()) show_number(dlopen(plugin_path, RTLD_NOW) != NULL);
}

static const char* any_ivar_name(void) {
  static const char* const names[] = {"first", "second", "third", "fourth", "isa",
                                      "small", "point",  "bits",  "len",    ""};
  return ANY_TEXT(names);
}

STEP(add_ivar, 6) {
  static const struct {
    const char* type;
    size_t size;
    unsigned char log2_alignment;
  } kinds[] = {{"@", 8, 3},  {"@", 8, 3}, {"c", 1, 0},  {"s", 2, 1}, {"[3i]", 12, 2},
               {"D", 16, 4}, {"i", 0, 2}, {NULL, 4, 2}, {"", 4, 0}};
  const unsigned kind = below(COUNT(kinds));
  show_text(kinds[kind].type);
  Class cls = any_instance_side();
  show_number(
      class_addIvar(cls, any_ivar_name(), kinds[kind].size, kinds[kind].log2_alignment, kinds[kind].type));
  show_number((long)class_getInstanceSize(cls));
}

STEP(find_ivar, 2) {
  Class cls = any_instance_side();
  show_ivar(class_getInstanceVariable(cls, any_ivar_name()));
  show_ivar(class_getClassVariable(cls, "first"));
}

STEP(list_ivars, 2) { SHOW_LIST(Ivar, class_copyIvarList(any_instance_side(), &count), show_ivar); }

// The headers allow these calls only for objects, or for an ivar that is not there.
STEP(use_ivar, 4) {
  id object = any_instance();
  const char* name = any_ivar_name();
  Ivar ivar = class_getInstanceVariable(object_getClass(object), name);
  if (ivar && *ivar_getTypeEncoding(ivar) != _C_ID) return;
  id value = any_receiver();
  if (below(3) == 0) object_setIvar(object, ivar, value);
  if (below(3) == 0) show_ivar(object_setInstanceVariable(object, name, value));
  show_ivar(object_getInstanceVariable(object, name, below(5) ? (void**)&value : NULL));
  show_object(value);
  show_object(object_getIvar(object, ivar));
}

STEP(ivar_layouts, 1) {
  Class cls = any_registered_class();
  class_setIvarLayout(cls, "\1");
  class_setWeakIvarLayout(cls, "\1");
  class_ivar_set_gcinvisible(cls, "first", below(2));
  show_text(class_getIvarLayout(cls));
  show_text(class_getWeakIvarLayout(cls));
}

STEP(list_without_count, 1) {
  Class cls = any_instance_side();
  void* lists[] = {class_copyIvarList(cls, NULL),
                   class_copyMethodList(cls, NULL),
                   class_copyProtocolList(cls, NULL),
                   class_copyPropertyList(cls, NULL),
                   sel_copyTypedSelectorList("e", NULL),
                   objc_copyProtocolList(NULL),
                   protocol_copyProtocolList(any_protocol(), NULL),
                   protocol_copyMethodDescriptionList(any_protocol(), YES, YES, NULL)};
  for (size_t i = 0; i < COUNT(lists); ++i) show_number(lists[i] != NULL), free(lists[i]);
}

STEP(create_instance, 2) { show_object(new_instance(any_registered_class())); }

STEP(copy_instance, 1) {
  id object = any_receiver();
  id copy = object_copy(object, 16);
  show_object(copy);
  if (copy) show_number(memcmp(copy, object, class_getInstanceSize(object_getClass(copy)) + 16) == 0);
  show_object(object_dispose(copy));
}

STEP(indexed_ivars, 1) {
  id object = any_instance();
  show_number((char*)object_getIndexedIvars(object) - (char*)object);
}

STEP(set_class, 2) {
  id object = any_instance();
  Class cls = any_registered_class();
  // The runtimes differ in when they read the class of a receiver that is being forwarded a message.
  if (!cls || class_isMetaClass(cls) || is_in_initialize()) return;
  show_class(object_setClass(object, cls));
  if (object) memset((Class*)object + 1, 0, INSTANCE_ROOM - sizeof(Class));
}
