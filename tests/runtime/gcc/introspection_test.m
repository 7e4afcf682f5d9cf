// Reading and changing selectors, classes and protocols, where GCC's runtime has rules of its own.
#import "root.h"

@protocol Named
- (const char*)name;
@end

@protocol Shape <Named>
+ (int)corners;
@optional
- (void)draw;
@end

@interface Square : Root <Shape> {
  char mark;
  struct {
    char tag;
    double side;
    short turns;
  } size;
  id owner;
}
@end
@implementation Square
+ (int)corners {
  return 4;
}
+ (BOOL)resolveClassMethod:(SEL)selector {
  note("resolve");
  return NO;
}
- (const char*)name {
  return "square";
}
@end

@interface Tile : Square
@end
@implementation Tile
@end

static const char* other_name(id self, SEL selector) { return "other"; }

TEST(types_that_differ_only_in_offsets_and_qualifiers_are_one_selector) {
  SEL first = sel_registerTypedName("count:", "i24@0:8q16");
  CHECK(sel_registerTypedName("count:", "i12@0:4nq8") == first);
  CHECK(sel_getTypedSelector("count:") == first);
  CHECK_TEXT(sel_getTypeEncoding(first), "i24@0:8q16");
}

TEST(a_name_with_two_types_has_no_typed_selector) {
  unsigned count = 0;
  CHECK(sel_copyTypedSelectorList("weigh", &count) == NULL && count == 0);
  SEL whole = sel_registerTypedName("weigh", "i16@0:8");
  SEL real = sel_registerTypedName("weigh", "d16@0:8");
  CHECK(whole != real && sel_isEqual(whole, real) && sel_getTypedSelector("weigh") == NULL);
  CHECK(sel_getTypeEncoding(sel_registerName("weigh")) == NULL);
  SEL* all = keep(sel_copyTypedSelectorList("weigh", &count));
  CHECK(count == 3 && all[3] == NULL);
}

TEST(a_name_gives_the_selector_that_was_compiled_first) {
  CHECK(sel_registerName("onlyInThisModule") == @selector(onlyInThisModule));
}

TEST(protocols_are_objects_that_know_their_required_methods) {
  Protocol* shape = @protocol(Shape);
  CHECK_TEXT(object_getClassName(shape), "Protocol");
  CHECK([shape isEqual:objc_getProtocol("Shape")] && ![shape isEqual:@protocol(Named)]);
  CHECK(protocol_conformsToProtocol(shape, @protocol(Named)));
  CHECK_TEXT(protocol_getMethodDescription(shape, @selector(corners), YES, NO).types, "i16@0:8");
  CHECK(protocol_getMethodDescription(shape, @selector(name), YES, YES).name == NULL);
  CHECK(protocol_getMethodDescription(shape, @selector(draw), NO, YES).name == NULL);
  CHECK(protocol_getName((id)[Root new]) == NULL);
}

TEST(conformance_is_not_inherited) {
  CHECK(class_conformsToProtocol([Square class], @protocol(Named)));
  CHECK(!class_conformsToProtocol([Tile class], @protocol(Named)));
  CHECK(class_addProtocol([Tile class], @protocol(Shape)) &&
        !class_addProtocol([Tile class], @protocol(Named)));
  CHECK(class_conformsToProtocol([Tile class], @protocol(Named)));
}

TEST(ivars_keep_the_offsets_that_they_were_compiled_with) {
  CHECK(class_getInstanceSize([Tile class]) == 48);
  Ivar owner = class_getInstanceVariable([Tile class], "owner");
  CHECK(ivar_getOffset(owner) == 40);
  id tile = [Tile new];
  object_setIvar(tile, owner, tile);
  id copy = object_copy(tile, 0);
  CHECK(object_getIvar(copy, owner) == tile && object_getClass(copy) == [Tile class]);
  free(copy);  // nothing lies in front of an object
  CHECK(class_createInstance(object_getClass([Tile class]), 0) == nil);
}

TEST(encodings_may_have_names_in_them) {
  CHECK(objc_sizeof_type("\"side\"d") == 8 && objc_sizeof_type("v") == 1);
  CHECK_TEXT(objc_skip_typespec("\"side\"d\"turns\"s}"), "\"turns\"s}");
  struct objc_struct_layout layout;
  objc_layout_structure("{?=\"tag\"c\"side\"d\"turns\"s}", &layout);
  unsigned offset, alignment, size;
  while (objc_layout_structure_next_member(&layout)) {
    const char* type;
    objc_layout_structure_get_info(&layout, &offset, &alignment, &type);
    char text[32];
    snprintf(text, sizeof text, "%c@%u/%u", *type, offset, alignment);
    note(text);
  }
  CHECK_NOTES("c@0/1 d@8/8 s@16/8");
  objc_layout_finish_structure(&layout, &size, &alignment);
  CHECK(size == 24 && alignment == 8);
}

TEST(a_methods_types_come_with_their_offsets) {
  Method corners = class_getClassMethod([Square class], @selector(corners));
  CHECK_TEXT(keep(method_copyReturnType(corners)), "i16");
  CHECK_TEXT(keep(method_copyArgumentType(corners, 1)), ":8");
  CHECK(method_copyArgumentType(corners, 2) == NULL && method_copyReturnType(NULL) == NULL);
}

TEST(asking_for_a_class_method_runs_the_resolver_only_of_a_class_in_use) {
  CHECK(class_getClassMethod(objc_getClass("Square"), @selector(draw)) == NULL);
  CHECK_NOTES("");
  CHECK(class_getClassMethod([Square class], @selector(draw)) == NULL);
  CHECK_NOTES("resolve");
}

TEST(replacing_an_inherited_method_changes_the_superclass) {
  Square *square = [Square new], *tile = [Tile new];
  CHECK_TEXT([square name], "square");
  CHECK_TEXT([tile name], "square");
  CHECK(class_replaceMethod([Tile class], @selector(name), (IMP)other_name, "*16@0:8") != NULL);
  CHECK_TEXT([square name], "other");
  CHECK_TEXT([tile name], "other");
}

static unsigned times_listed(Class cls, SEL selector) {
  unsigned count = 0, times = 0;
  Method* methods = keep(class_copyMethodList(cls, &count));
  while (count-- > 0) times += sel_isEqual(method_getName(methods[count]), selector);
  return times;
}

TEST(only_a_root_metaclass_lists_instance_methods) {
  CHECK(times_listed(objc_getMetaClass("Object"), @selector(isEqual:)) == 1);
  CHECK(times_listed(objc_getMetaClass("Root"), @selector(new)) == 1);
  CHECK(times_listed(objc_getMetaClass("Square"), @selector(name)) == 0);
}

TEST(a_made_root_class_declares_its_own_isa) {
  Class made = objc_allocateClassPair(Nil, "Made", 0);
  CHECK(class_getInstanceSize(made) == 0);
  CHECK(class_addIvar(made, "isa", sizeof(Class), 3, "#") &&
        class_addIvar(made, "count", sizeof(long), 3, "q"));
  CHECK(objc_allocateClassPair(made, "TooSoon", 0) == Nil &&
        class_getInstanceVariable(made, "count") == NULL);
  CHECK(class_addMethod(made, @selector(name), (IMP)other_name, "*16@0:8"));
  objc_registerClassPair(made);
  objc_disposeClassPair(made);  // too late
  CHECK(objc_getClass("Made") == made && ivar_getOffset(class_getInstanceVariable(made, "count")) == 8);
  CHECK_TEXT([(Square*)keep(class_createInstance(made, 0)) name], "other");
}

TEST(the_runtime_has_three_classes_of_its_own) {
  Class all[128];
  CHECK(objc_getClassList(all, 0) == 0);
  const int count = objc_getClassList(all, 128);
  CHECK(count == objc_getClassList(NULL, 0));
  int foreign = 0;
  for (int i = 0; i < count; ++i) {
    Class root = all[i];
    while (class_getSuperclass(root)) root = class_getSuperclass(root);
    foreign += root != [Root class];
  }
  CHECK(foreign == 3 + 1);  // and OwnRank, the other root of these tests
  CHECK(class_getSuperclass(objc_getClass("Protocol")) == objc_getClass("Object"));
}
