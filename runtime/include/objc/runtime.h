// Classes, objects, methods, selectors, ivars, properties and protocols.
// A null argument gives a null, zero or NO result. A function named *copy* returns memory for free(); if that
// is a list, it ends with a null entry, is itself null when empty, and its length goes to `count` unless that
// is null. Names that end in _np are libobjc2's, and are not in Apple's runtime.
#ifndef IMPEL_OBJC_RUNTIME_H
#define IMPEL_OBJC_RUNTIME_H

#include <objc/message.h>
#include <objc/objc-types.h>
#include <objc/slot.h>

// ---- Finding classes

// The class with this name, or nil. Asks _objc_lookup_class (objc/hooks.h) about a name that is not known.
IMPEL_API id objc_getClass(const char* name);
// The metaclass of what objc_getClass() gives.
IMPEL_API id objc_getMetaClass(const char* name);
// The class with this name, or Nil. Does not ask _objc_lookup_class.
IMPEL_API Class objc_lookUpClass(const char* name);
// As objc_getClass(), but ends the program if there is no such class.
IMPEL_API Class objc_getRequiredClass(const char* name);
// Fills `buffer` with up to `capacity` classes. With no buffer, returns how many there are.
IMPEL_API int objc_getClassList(Class* buffer, int capacity);
// All the registered classes.
IMPEL_API Class* objc_copyClassList(unsigned int* count);
// Gives `cls` a second name. NO if another class has that name.
IMPEL_API BOOL class_registerAlias_np(Class cls, const char* alias);

// Supplies a class that none of the functions above knows: it sets `*cls` and returns YES, or returns NO.
typedef BOOL (*objc_hook_getClass)(const char* name, Class* cls);
// Puts a hook in front of the others, and stores the next one in `*previous` before any thread can call the
// new one. The hook should pass on names that it does not know. A null hook is ignored.
IMPEL_API void objc_setHook_getClass(objc_hook_getClass hook, objc_hook_getClass* previous);
#define OBJC_GETCLASSHOOK_DEFINED 1

#define OBJC_DYNAMIC_CLASSES ((const void*)-1)
#ifdef __BLOCKS__
// Calls the block with each matching class of an image, until it sets `*stop`. The image is a handle from
// dlopen(), the address of its ELF header, null for the caller's, or OBJC_DYNAMIC_CLASSES for the classes
// made at run time. A null filter matches every class, and a class is not its own subclass.
IMPEL_API __attribute__((not_tail_called)) void objc_enumerateClasses(
    const void* image, const char* name_prefix, Protocol* conforming_to, Class subclassing,
    __attribute__((noescape)) void (^block)(Class cls, BOOL* stop));
#endif

// ---- Images: the program, and the libraries that contain Objective-C. The runtime owns the strings.

// The path of the image that defines the class. Null for a class that was made at run time.
IMPEL_API const char* class_getImageName(Class cls);
// The paths of all the images, in the order of loading.
IMPEL_API const char** objc_copyImageNames(unsigned int* count);
// The names of the classes in the image with this path, as the two functions above spell it.
IMPEL_API const char** objc_copyClassNamesForImage(const char* image, unsigned int* count);

// Answers for class_getImageName(): it sets `*name` and returns YES, or returns NO.
typedef BOOL (*objc_hook_getImageName)(Class cls, const char** name);
// As objc_setHook_getClass(). The last hook of the chain is the runtime's own.
IMPEL_API void objc_setHook_getImageName(objc_hook_getImageName hook, objc_hook_getImageName* previous);

// The argument points at an image's ELF header. Its type has Apple's name, so that the same source compiles.
struct mach_header;
typedef void (*objc_func_loadImage)(const struct mach_header* header);
// Calls the function for each image that has loaded, and then for each later one before its +load methods.
// No lock is held. A null function is ignored.
IMPEL_API void objc_addLoadImageFunc(objc_func_loadImage function);
#define OBJC_ADDLOADIMAGEFUNC_DEFINED 1

// ---- Making classes

// Makes a class and its metaclass; a Nil superclass makes a root class. Nil if the name is taken. Add ivars,
// then register the class before making instances.
IMPEL_API Class objc_allocateClassPair(Class superclass, const char* name, size_t extra_bytes);
// Finishes a class from objc_allocateClassPair(), so that it can be found by name.
IMPEL_API void objc_registerClassPair(Class cls);
// Frees a class that was made at run time, and its metaclass. The class must have no instances and no
// subclasses.
IMPEL_API void objc_disposeClassPair(Class cls);
// A registered class with the original's superclass, and copies of its ivars, methods, properties and
// protocols. It has a metaclass of its own, and objc_disposeClassPair() frees it. Nil if the name is taken.
IMPEL_API Class objc_duplicateClass(Class original, const char* name, size_t extra_bytes);

// ---- Classes

// The class's name, which the runtime owns. "nil" for Nil.
IMPEL_API const char* class_getName(Class cls);
// The class that it inherits from, which is Nil for a root class.
IMPEL_API Class class_getSuperclass(Class cls);
// Makes the class inherit from another. Returns the old superclass. Ivars do not move.
IMPEL_API Class class_setSuperclass(Class cls, Class superclass);
// Whether it is a metaclass, whose one instance is a class.
IMPEL_API BOOL class_isMetaClass(Class cls);
// The bytes that an instance's ivars take, inherited ones included.
IMPEL_API size_t class_getInstanceSize(Class cls);
// The number that class_setVersion() stored, or 0.
IMPEL_API int class_getVersion(Class cls);
// Stores a number for archivers to read. The runtime does not use it.
IMPEL_API void class_setVersion(Class cls, int version);
// Runs +initialize for the object's class, if it has not run.
IMPEL_API void objc_send_initialize(id object);

// ---- A class's methods. The functions that find one method search the superclasses too.

// The method with which instances answer `name`, or null. If there is no such method, this and the next two
// ask the class's resolver, which runs +initialize first. They leave that to a Foundation that has set
// objc_proxy_lookup (objc/hooks.h).
IMPEL_API Method class_getInstanceMethod(Class cls, SEL name);
// The method with which the class itself answers `name`, or null.
IMPEL_API Method class_getClassMethod(Class cls, SEL name);
// Whether instances have a method for `name`.
IMPEL_API BOOL class_respondsToSelector(Class cls, SEL name);
// What a send would call, which is _objc_msgForward if the resolver adds no method. Runs +initialize, unless
// objc_proxy_lookup is set.
IMPEL_API IMP class_getMethodImplementation(Class cls, SEL name);
// The same, with _objc_msgForward_stret.
IMPEL_API IMP class_getMethodImplementation_stret(Class cls, SEL name);
// The class's own methods and its categories', the last attached first.
IMPEL_API Method* class_copyMethodList(Class cls, unsigned int* count);
// Adds an instance method; give the metaclass for a class method. NO if the class itself has such a method;
// an inherited one is overridden.
IMPEL_API BOOL class_addMethod(Class cls, SEL name, IMP implementation, const char* types);
// Sets the implementation of the class's own method. Returns the old implementation, or adds the method and
// returns null.
IMPEL_API IMP class_replaceMethod(Class cls, SEL name, IMP implementation, const char* types);

// ---- Methods

// The method's selector.
IMPEL_API SEL method_getName(Method method);
// The function that the method runs now.
IMPEL_API IMP method_getImplementation(Method method);
// Makes the method run another function. Other threads may be sending. Returns the old implementation.
IMPEL_API IMP method_setImplementation(Method method, IMP implementation);
// Makes each method run the other's function. Other threads may be sending.
IMPEL_API void method_exchangeImplementations(Method first, Method second);
// The types of the result and the arguments. The runtime owns the string.
IMPEL_API const char* method_getTypeEncoding(Method method);
// The method's name and types. The runtime owns the result, which lasts for ever and must not be changed.
IMPEL_API struct objc_method_description* method_getDescription(Method method);
// How many arguments it takes. `self` and `_cmd` are arguments 0 and 1.
IMPEL_API unsigned method_getNumberOfArguments(Method method);
// The encoding of the result's type.
IMPEL_API char* method_copyReturnType(Method method);
// The encoding of one argument's type, or null if there is no such argument.
IMPEL_API char* method_copyArgumentType(Method method, unsigned int index);
// Puts the encoding of the result's type in `buffer`, as strncpy() does.
IMPEL_API void method_getReturnType(Method method, char* buffer, size_t size);
// The same for one argument's type.
IMPEL_API void method_getArgumentType(Method method, unsigned int index, char* buffer, size_t size);

// ---- Blocks as methods

// Makes an implementation that calls a block. Copies a block that takes `self` and then the method's
// arguments, without `_cmd`.
IMPEL_API IMP imp_implementationWithBlock(id block);
// The block behind such an implementation, or nil. It is not retained for the caller.
IMPEL_API id imp_getBlock(IMP implementation);
// Frees such an implementation, or returns NO for any other. Releases the block. No class may still use the
// implementation.
IMPEL_API BOOL imp_removeBlock(IMP implementation);
// The types of the method that the block would make, or null if its first argument is not an object.
IMPEL_API char* block_copyIMPTypeEncoding_np(id block);

// ---- Selectors. One name may have several selectors, which differ in their types.

// The selector with this name, made if need be. The name is copied, and selectors last for ever.
IMPEL_API SEL sel_registerName(const char* name);
// Another name for sel_registerName().
IMPEL_API SEL sel_getUid(const char* name);
// As sel_registerName(), for the variant with these types.
IMPEL_API SEL sel_registerTypedName_np(const char* name, const char* types);
// The selector's name, which the runtime owns.
IMPEL_API const char* sel_getName(SEL selector);
// The selector's types, or null if it has none.
IMPEL_API const char* sel_getType_np(SEL selector);
// Whether they have the same name. Use it in place of ==.
IMPEL_API BOOL sel_isEqual(SEL first, SEL second);
// Whether the runtime knows this selector. Any value may be given.
IMPEL_API BOOL sel_isMapped(SEL selector);
// Stores up to `capacity` of the types with which a name is known, and returns how many there are.
IMPEL_API unsigned sel_copyTypes_np(const char* name, const char** types, unsigned capacity);
// The same, with the selectors that have those types.
IMPEL_API unsigned sel_copyTypedSelectors_np(const char* name, SEL* selectors, unsigned capacity);

// ---- Objects

// A zeroed instance with a count of one, and `extra_bytes` more at object_getIndexedIvars().
IMPEL_API OBJC_RETURNS_RETAINED id class_createInstance(Class cls, size_t extra_bytes);
// Destroys the ivars, associations and weak references, frees the memory, and returns nil.
IMPEL_API id object_dispose(id object);
// A new instance, which the caller owns, with the object's bytes and room for `extra_bytes` more. As many of
// those are copied as the object has. Ivars that are __strong are retained and __weak ones are copied; all
// others are copied as bytes, even C++ objects. Associations are not copied. A class or small object is its
// own copy.
IMPEL_API OBJC_RETURNS_RETAINED id object_copy(id object, size_t extra_bytes);
// Makes an instance with a count of one in the caller's memory, and returns `bytes`. They must be zeroed,
// aligned for the ivars and at least class_getInstanceSize() long. Nil if they are not aligned for a pointer.
// The count is kept in a table, which makes retains slower for every instance of the class. Call
// objc_destructInstance() before the memory is reused, or object_dispose() if it came from malloc().
IMPEL_API OBJC_RETURNS_RETAINED id objc_constructInstance(Class cls, void* bytes);
// As object_dispose(), but leaves the memory to the caller, and returns the object's address.
IMPEL_API void* objc_destructInstance(id object);
// The extra bytes that the object was made with, which follow its ivars.
IMPEL_API void* object_getIndexedIvars(id object);
// The object's class, or a class's metaclass.
IMPEL_API Class object_getClass(id object);
// Whether the object is a class or a metaclass.
IMPEL_API BOOL object_isClass(id object);
// Makes the object an instance of `cls`. Returns the old class, which is Nil if the object's bytes were
// zeroed. Runs the new class's +initialize, unless objc_proxy_lookup is set.
IMPEL_API Class object_setClass(id object, Class cls);
// The name of the object's class.
IMPEL_API const char* object_getClassName(id object);
// Makes `cls` the class of the small objects with this tag. NO if the tag is taken.
IMPEL_API BOOL objc_registerSmallObjectClass_np(Class cls, uintptr_t tag);

// As class_addMethod(), for one object alone.
IMPEL_API BOOL object_addMethod_np(id object, SEL name, IMP implementation, const char* types);
// As class_replaceMethod(), for one object alone.
IMPEL_API IMP object_replaceMethod_np(id object, SEL name, IMP implementation, const char* types);
// A new object that inherits the methods and associations of `object`, which becomes its prototype.
IMPEL_API id object_clone_np(id object);
// The object that this one was cloned from, or nil.
IMPEL_API id object_getPrototype_np(id object);

// ---- Associated objects

// The value that the object has under this key, or nil. The caller does not own it.
IMPEL_API id objc_getAssociatedObject(id object, const void* key);
// Keeps a value with the object, assigned, retained or copied as `policy` says. Keys are compared by address.
// A nil value removes the key.
IMPEL_API void objc_setAssociatedObject(id object, const void* key, id value, objc_AssociationPolicy policy);
// Removes every value from the object, whoever set it.
IMPEL_API void objc_removeAssociatedObjects(id object);

// ---- Ivars

// Adds an ivar that is aligned to 2 to the power `log2_alignment` bytes. NO once the class is registered.
IMPEL_API BOOL class_addIvar(Class cls, const char* name, size_t size, uint8_t log2_alignment,
                             const char* types);
// The ivar with this name, or null. Searches the superclasses too.
IMPEL_API Ivar class_getInstanceVariable(Class cls, const char* name);
// The same for the metaclass.
IMPEL_API Ivar class_getClassVariable(Class cls, const char* name);
// The class's own ivars, without inherited ones.
IMPEL_API Ivar* class_copyIvarList(Class cls, unsigned int* count);
// The ivar's name, which the runtime owns.
IMPEL_API const char* ivar_getName(Ivar ivar);
// The encoding of its type, which the runtime owns.
IMPEL_API const char* ivar_getTypeEncoding(Ivar ivar);
// Its distance in bytes from the start of an instance.
IMPEL_API ptrdiff_t ivar_getOffset(Ivar ivar);
// Reads an ivar that holds an object. This and the next honour one that is __strong or __weak.
IMPEL_API id object_getIvar(id object, Ivar ivar);
// Sets an ivar that holds an object. One that is neither __strong nor __weak is simply assigned.
IMPEL_API void object_setIvar(id object, Ivar ivar, id value);
// As object_getIvar() by name, except that the value of a structure, union or array is its address. Returns
// the ivar, or null.
IMPEL_API Ivar object_getInstanceVariable(id object, const char* name, void** value);
// As object_setIvar() by name, with the same exception. Returns the ivar, or null.
IMPEL_API Ivar object_setInstanceVariable(id object, const char* name, void* value);
// As object_setIvar(), but an object ivar whose ownership is unknown, as it is without ARC, is treated as
// __strong.
IMPEL_API void object_setIvarWithStrongDefault(id object, Ivar ivar, id value);
// The same by name.
IMPEL_API Ivar object_setInstanceVariableWithStrongDefault(id object, const char* name, void* value);
// Always null. This ABI keeps ownership with each ivar, so there are no layout strings.
IMPEL_API const uint8_t* class_getIvarLayout(Class cls);
// Always null, for the same reason.
IMPEL_API const uint8_t* class_getWeakIvarLayout(Class cls);
// Does nothing.
IMPEL_API void class_setIvarLayout(Class cls, const uint8_t* layout);
// Does nothing.
IMPEL_API void class_setWeakIvarLayout(Class cls, const uint8_t* layout);

// ---- Properties. Class properties belong to the metaclass.

// The property with this name, or null. Searches the superclasses too.
IMPEL_API objc_property_t class_getProperty(Class cls, const char* name);
// The class's own properties and its categories', without inherited ones.
IMPEL_API objc_property_t* class_copyPropertyList(Class cls, unsigned int* count);
// Declares a property, and adds no accessor. NO if the class has a property of that name.
IMPEL_API BOOL class_addProperty(Class cls, const char* name, const objc_property_attribute_t* attributes,
                                 unsigned int count);
// The same, in place of any that has the name.
IMPEL_API void class_replaceProperty(Class cls, const char* name, const objc_property_attribute_t* attributes,
                                     unsigned int count);
// The property's name, which the runtime owns.
IMPEL_API const char* property_getName(objc_property_t property);
// Its attributes in one string, such as "T@,&,N", which the runtime owns.
IMPEL_API const char* property_getAttributes(objc_property_t property);
// Its attributes one by one.
IMPEL_API objc_property_attribute_t* property_copyAttributeList(objc_property_t property,
                                                                unsigned int* count);
// The value of one attribute, such as "T" for the type, or null if the property lacks it.
IMPEL_API char* property_copyAttributeValue(objc_property_t property, const char* attribute);

// ---- Protocols

// The protocol with this name, or null.
IMPEL_API Protocol* objc_getProtocol(const char* name);
// All the registered protocols.
IMPEL_API Protocol* __unsafe_unretained* objc_copyProtocolList(unsigned int* count);
// Whether the class adopts the protocol, directly or through another. Searches the superclasses too.
IMPEL_API BOOL class_conformsToProtocol(Class cls, Protocol* protocol);
// The protocols that the class itself and its categories adopt.
IMPEL_API Protocol* __unsafe_unretained* class_copyProtocolList(Class cls, unsigned int* count);
// Makes the class adopt the protocol. NO if the class itself conforms already.
IMPEL_API BOOL class_addProtocol(Class cls, Protocol* protocol);

// The protocol's name, which the runtime owns.
IMPEL_API const char* protocol_getName(Protocol* protocol);
// Whether they are the same protocol.
IMPEL_API BOOL protocol_isEqual(Protocol* first, Protocol* second);
// Whether the protocol is `other`, or adopts it directly or through another.
IMPEL_API BOOL protocol_conformsToProtocol(Protocol* protocol, Protocol* other);
// The protocols that it adopts directly.
IMPEL_API Protocol* __unsafe_unretained* protocol_copyProtocolList(Protocol* protocol, unsigned int* count);
// The name and types of one of its methods, or two nulls. This and the next two search the adopted protocols
// too.
IMPEL_API struct objc_method_description protocol_getMethodDescription(Protocol* protocol, SEL name,
                                                                       BOOL required, BOOL instance);
// One of its properties, or null.
IMPEL_API objc_property_t protocol_getProperty(Protocol* protocol, const char* name, BOOL required,
                                               BOOL instance);
// The extended encoding, which names the classes of objects and the signatures of blocks.
IMPEL_API const char* _protocol_getMethodTypeEncoding(Protocol* protocol, SEL name, BOOL required,
                                                      BOOL instance);
// The protocol's own methods of one kind.
IMPEL_API struct objc_method_description* protocol_copyMethodDescriptionList(Protocol* protocol,
                                                                             BOOL required, BOOL instance,
                                                                             unsigned int* count);
// The required instance properties.
IMPEL_API objc_property_t* protocol_copyPropertyList(Protocol* protocol, unsigned int* count);
// The protocol's own properties of one kind.
IMPEL_API objc_property_t* protocol_copyPropertyList2(Protocol* protocol, unsigned int* count, BOOL required,
                                                      BOOL instance);

// Makes a protocol. Null if the name is taken. Add to the protocol, then register it; after that it cannot
// change.
IMPEL_API Protocol* objc_allocateProtocol(const char* name);
// Adds a method to a protocol that is not registered yet.
IMPEL_API void protocol_addMethodDescription(Protocol* protocol, SEL name, const char* types, BOOL required,
                                             BOOL instance);
// Adds a property to a protocol that is not registered yet.
IMPEL_API void protocol_addProperty(Protocol* protocol, const char* name,
                                    const objc_property_attribute_t* attributes, unsigned int count,
                                    BOOL required, BOOL instance);
// Makes a protocol that is not registered yet adopt another. `adopted` must be registered.
IMPEL_API void protocol_addProtocol(Protocol* protocol, Protocol* adopted);
// Finishes a protocol, so that it can be found by name and adopted.
IMPEL_API void objc_registerProtocol(Protocol* protocol);

// ---- The language

// Called when a collection changes during for-in. Calls the handler below, or else ends the program. A
// Foundation defines its own.
IMPEL_API void objc_enumerationMutation(id collection);
// If the handler returns, the loop goes on. Null removes it.
IMPEL_API void objc_setEnumerationMutationHandler(void (*handler)(id collection));
// Sets the functions that get a message, with all its arguments, once the resolver has added no method. They
// take the place of forwardingTargetForSelector: and the steps after it. The second is for a method that
// returns a structure in memory on x86-64. A null `handler` removes both.
IMPEL_API void objc_setForwardHandler(void* handler, void* structure_handler);
// Returns the old setting, and has no other effect: clang compiles `throw` of an object as @throw, so
// handlers always match by the object's class.
IMPEL_API int objc_set_apple_compatible_objcxx_exceptions(int by_class);

#include <objc/runtime-deprecated.h>

#endif
