// The types and constants that the other headers share.
#ifndef IMPEL_OBJC_OBJC_TYPES_H
#define IMPEL_OBJC_OBJC_TYPES_H

#include <impel/export.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// Impel implements the GNUstep ABI, and portable code chooses its calls by this macro.
#ifndef __GNUSTEP_RUNTIME__
#define __GNUSTEP_RUNTIME__
#endif

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if !defined(__unsafe_unretained) && !__has_feature(objc_arc)
#define __unsafe_unretained
#endif
#ifdef __OBJC__
#define OBJC_RETURNS_RETAINED __attribute__((ns_returns_retained))
#else
#define OBJC_RETURNS_RETAINED
#endif

// Markers that code written for libobjc2 puts on its own declarations.
#define OBJC_PUBLIC
#define OBJC_NONPORTABLE
#define OBJC_DEPRECATED

typedef struct objc_class* Class;
typedef struct objc_object {
  Class isa;  // read it with object_getClass(): a small object has none
}* id;
typedef struct objc_selector* SEL;
typedef struct objc_method* Method;
typedef struct objc_ivar* Ivar;
typedef struct objc_property* objc_property_t;
#ifdef __OBJC__
@class Protocol;
#else
typedef struct objc_protocol Protocol;
#endif

// Cast it to the method's own type before calling it.
typedef id (*IMP)(id, SEL, ...);

typedef unsigned char BOOL;

#ifndef YES
#if defined(__OBJC__) && __has_feature(objc_bool)
#define YES __objc_yes
#define NO __objc_no
#else
#define YES ((BOOL)1)
#define NO ((BOOL)0)
#endif
#endif

#ifndef nil
#if defined(__cplusplus) && __cplusplus >= 201103L
#define nil nullptr
#else
#define nil NULL
#endif
#endif
#ifndef Nil
#define Nil nil
#endif

// A send to `receiver` whose search starts in `super_class`.
struct objc_super {
  __unsafe_unretained id receiver;
#ifdef __cplusplus
  Class super_class;
#else
  __extension__ union {
    Class super_class;
    Class class;  // the field's older name
  };
#endif
};

struct objc_method_description {
  SEL name;
  const char* types;
};

// One item of a property's attribute string: {"T", "i"}, or {"N", ""} for one that takes no value.
typedef struct {
  const char* name;
  const char* value;
} objc_property_attribute_t;

// A pointer with any of these bits set is a small object: they choose its class, and the rest is its value.
#define OBJC_SMALL_OBJECT_MASK 7
#define OBJC_SMALL_OBJECT_SHIFT 3

typedef uintptr_t objc_AssociationPolicy;
enum {
  OBJC_ASSOCIATION_ASSIGN = 0,
  OBJC_ASSOCIATION_RETAIN_NONATOMIC = 1,
  OBJC_ASSOCIATION_COPY_NONATOMIC = 3,
  OBJC_ASSOCIATION_RETAIN = 0x301,
  OBJC_ASSOCIATION_COPY = 0x303
};

// The characters of a type encoding.
#define _C_ID '@'
#define _C_CLASS '#'
#define _C_SEL ':'
#define _C_BOOL 'B'
#define _C_CHR 'c'
#define _C_UCHR 'C'
#define _C_SHT 's'
#define _C_USHT 'S'
#define _C_INT 'i'
#define _C_UINT 'I'
#define _C_LNG 'l'
#define _C_ULNG 'L'
#define _C_LNG_LNG 'q'
#define _C_ULNG_LNG 'Q'
#define _C_INT128 't'
#define _C_UINT128 'T'
#define _C_FLT 'f'
#define _C_DBL 'd'
#define _C_LNG_DBL 'D'
#define _C_BFLD 'b'
#define _C_VOID 'v'
#define _C_UNDEF '?'
#define _C_PTR '^'
#define _C_CHARPTR '*'
#define _C_ATOM '%'
#define _C_ARY_B '['
#define _C_ARY_E ']'
#define _C_UNION_B '('
#define _C_UNION_E ')'
#define _C_STRUCT_B '{'
#define _C_STRUCT_E '}'
#define _C_VECTOR '!'
#define _C_COMPLEX 'j'
#define _C_ATOMIC 'A'
#define _C_CONST 'r'
#define _C_IN 'n'
#define _C_INOUT 'N'
#define _C_OUT 'o'
#define _C_BYCOPY 'O'
#define _C_BYREF 'R'
#define _C_ONEWAY 'V'
#define _C_GNUREGISTER '+'

#endif
