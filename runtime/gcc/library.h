// What the files of libobjc.so.4 share.
#pragma once

#include "abi/layout.h"

namespace impel::gcc {

// Gives Object and Protocol their ivars and methods, and makes NXConstantString.
void define_root_classes();

// From objc_allocateClassPair(), and not yet registered.
inline bool is_under_construction(Class cls) { return cls != nullptr && !cls->has(kRegistered); }

}  // namespace impel::gcc

// The common code's versions of calls that this folder defines again. CMakeLists.txt gives them these names.
extern "C" {
decltype(class_addIvar) common_class_addIvar;
decltype(class_addMethod) common_class_addMethod;
decltype(class_addProtocol) common_class_addProtocol;
decltype(class_copyIvarList) common_class_copyIvarList;
decltype(class_copyMethodList) common_class_copyMethodList;
decltype(class_getInstanceVariable) common_class_getInstanceVariable;
decltype(objc_allocateClassPair) common_objc_allocateClassPair;
decltype(objc_disposeClassPair) common_objc_disposeClassPair;
decltype(objc_getClassList) common_objc_getClassList;
decltype(objc_registerClassPair) common_objc_registerClassPair;
}
