// Listing and making ivars, properties and protocols.
#import "check.h"

@protocol Named
@property(copy) NSString* title;
- (void)rename:(NSString*)name then:(void (^)(int))done;
@end

@protocol Shape <Named>
+ (int)corners;
@optional
@property(class, readonly) int instances;
- (double)area;
@end

@interface Model : NSObject {
 @public
  int count;
  id item;
}
@property(nonatomic, copy, getter=label) NSString* text;
@property(readonly) struct {
  int a, b;
} pair;
@end
@implementation Model
@end

@interface SubModel : Model
@end
@implementation SubModel
@end

TEST(ivars_can_be_listed_and_set) {
  unsigned count;
  Ivar* ivars = class_copyIvarList([Model class], &count);
  for (Ivar* ivar = ivars; *ivar; ++ivar) note(ivar_getName(*ivar));
  CHECK_NOTES("count item _text _pair");
  CHECK(count == 4 && class_getInstanceVariable([SubModel class], "item") == ivars[1]);
  CHECK_TEXT(ivar_getTypeEncoding(ivars[2]), "@\"NSString\"");

  Model* model = [[SubModel new] autorelease];
  CHECK((char*)model + ivar_getOffset(ivars[0]) == (char*)&model->count);
  void* value = NULL;
  CHECK(object_setInstanceVariable(model, "item", model) == ivars[1] && model->item == model);
  CHECK(object_getInstanceVariable(model, "item", &value) == ivars[1] && value == model);
  object_setInstanceVariable(model, "_pair", (int[]){1, 2});
  CHECK(object_getInstanceVariable(model, "_pair", &value) && ((int*)value)[1] == 2 && model.pair.a == 1);
  CHECK(object_getInstanceVariable(model, "absent", &value) == NULL && value == NULL);
  free(ivars);
  CHECK(class_copyIvarList([SubModel class], &count) == NULL && count == 0);
}

static void note_attributes(objc_property_t property) {
  objc_property_attribute_t* attributes = property_copyAttributeList(property, NULL);
  for (objc_property_attribute_t* attribute = attributes; attribute->name; ++attribute) {
    note(attribute->name);
    note(*attribute->value ? attribute->value : "-");
  }
  free(attributes);
}

TEST(properties_can_be_read) {
  objc_property_t text = class_getProperty([SubModel class], "text");
  CHECK_TEXT(property_getAttributes(text), "T@\"NSString\",C,N,Glabel,V_text");
  note_attributes(text);
  CHECK_NOTES("T @\"NSString\" C - N - G label V _text");
  char* getter = property_copyAttributeValue(text, "G");
  CHECK_TEXT(getter, "label");
  free(getter);
  CHECK(property_copyAttributeValue(text, "R") == NULL && class_getProperty([Model class], "absent") == NULL);
}

TEST(properties_can_be_added_and_replaced) {
  char type[] = "{pair<int, int>=ii}";
  const objc_property_attribute_t attributes[] = {{"T", type}, {"N", ""}, {"Long", "a"}};
  CHECK(class_addProperty([Model class], "added", attributes, 3));
  CHECK(!class_addProperty([Model class], "added", attributes, 1));
  class_replaceProperty([Model class], "text", attributes + 1, 1);
  type[1] = 'x';
  note_attributes(class_getProperty([Model class], "added"));
  CHECK_NOTES("T {pair<int, int>=ii} N - Long a");
  CHECK_TEXT(property_getAttributes(class_getProperty([Model class], "text")), "N");

  objc_property_t* properties = class_copyPropertyList([Model class], NULL);
  for (objc_property_t* property = properties; *property; ++property) note(property_getName(*property));
  free(properties);
  CHECK_NOTES("added text pair");
}

TEST(protocols_can_be_read) {
  Protocol* shape = @protocol(Shape);
  CHECK(shape == objc_getProtocol("Shape") && objc_getProtocol("Absent") == nil);
  CHECK(protocol_conformsToProtocol(shape, @protocol(Named)) &&
        !protocol_conformsToProtocol(@protocol(Named), shape));
  CHECK_TEXT(protocol_getMethodDescription(shape, @selector(rename:then:), YES, YES).types, "v32@0:8@16@?24");
  CHECK_TEXT(_protocol_getMethodTypeEncoding(shape, @selector(rename:then:), YES, YES),
             "v32@0:8@\"NSString\"16@?<v@?i>24");
  CHECK(protocol_getMethodDescription(shape, @selector(area), YES, YES).name == NULL);
  CHECK(protocol_getProperty(shape, "title", YES, YES) && protocol_getProperty(shape, "instances", NO, NO));
  CHECK(protocol_copyPropertyList(shape, NULL) == NULL);

  unsigned count;
  struct objc_method_description* methods = protocol_copyMethodDescriptionList(shape, YES, NO, &count);
  CHECK(count == 1 && sel_isEqual(methods[0].name, @selector(corners)) && methods[1].name == NULL);
  free(methods);
  Protocol** adopted = protocol_copyProtocolList(shape, &count);
  CHECK(count == 1 && adopted[0] == @protocol(Named));
  free(adopted);
  Protocol** all = objc_copyProtocolList(&count);
  int found = 0;
  while (count > 0) found += all[--count] == shape;
  CHECK(found == 1);
  free(all);
}

TEST(protocols_can_be_made_and_adopted) {
  CHECK(objc_allocateProtocol("Shape") == nil);
  Protocol* made = objc_allocateProtocol("Made");
  protocol_addProtocol(made, @protocol(Shape));
  protocol_addMethodDescription(made, @selector(init), "@@:", NO, YES);
  protocol_addProperty(made, "size", &(objc_property_attribute_t){"T", "i"}, 1, YES, YES);
  CHECK(objc_getProtocol("Made") == nil);
  objc_registerProtocol(made);
  protocol_addMethodDescription(made, @selector(copy), "@@:", NO, YES);
  CHECK(objc_getProtocol("Made") == made &&
        !protocol_getMethodDescription(made, @selector(copy), NO, YES).name);
  CHECK_TEXT(protocol_getMethodDescription(made, @selector(init), NO, YES).types, "@@:");
  CHECK_TEXT(property_getAttributes(protocol_getProperty(made, "size", YES, YES)), "Ti");

  CHECK(class_addProtocol([Model class], made) && !class_addProtocol([Model class], @protocol(Named)));
  CHECK(class_conformsToProtocol([Model class], @protocol(Named)));
  CHECK(class_conformsToProtocol([SubModel class], made) && [SubModel conformsToProtocol:made]);
  unsigned count;
  Protocol** adopted = class_copyProtocolList([Model class], &count);
  CHECK(count == 1 && adopted[0] == made && adopted[1] == nil);
  free(adopted);
}

TEST(a_protocol_that_adopts_itself_is_not_searched_for_ever) {
  Protocol *first = objc_allocateProtocol("First"), *second = objc_allocateProtocol("Second");
  protocol_addProtocol(first, second);
  protocol_addProtocol(second, first);
  protocol_addProtocol(first, first);
  objc_registerProtocol(first);
  objc_registerProtocol(second);
  CHECK(!protocol_conformsToProtocol(first, @protocol(Shape)));
}
