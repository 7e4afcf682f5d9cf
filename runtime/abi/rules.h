// Every way in which the runtime's common code behaves differently for the two ABIs. The same sources are
// compiled into libimpel.so for libobjc2's ABI, and into libobjc.so.4 for GCC's. Calls that only GCC's
// runtime has, or that mean something else there, are in runtime/gcc, as is its loader.
#pragma once

namespace impel::rules {

constexpr bool by_abi([[maybe_unused]] bool libobjc2, [[maybe_unused]] bool gcc) {
#ifdef IMPEL_GCC_ABI
  return gcc;
#else
  return libobjc2;
#endif
}

// Each rule gives its value for libobjc2's ABI, and then for GCC's.

// Objects
// A pointer with any of its low bits set is a small object.
constexpr bool kHasSmallObjects = by_abi(true, false);
// The runtime keeps a count in front of an object, and skips -retain, -release and -autorelease where it can.
constexpr bool kCountsReferences = by_abi(true, false);
// Small instances share blocks from malloc (objects/slabs.h). Otherwise a program may pass one to free().
constexpr bool kCutsObjectsFromSlabs = by_abi(true, false);
// A copying property sends -copyWithZone:, and not -copy.
constexpr bool kCopiesWithZone = by_abi(false, true);
// A retaining property sends nothing when it is given the value that it has.
constexpr bool kSetterSkipsSameValue = by_abi(false, true);
// The program goes on after the handler for a collection that changed during for-in.
constexpr bool kMutationHandlerMayReturn = by_abi(true, false);

// Classes
// Every root metaclass inherits from Object, and borrows its own class's instance methods in front of
// Object's.
constexpr bool kRootMetaclassInheritsObject = by_abi(false, true);
// objc_get_class() ends the program if there is no such class.
constexpr bool kNamedClassIsRequired = by_abi(false, true);
// _objc_load_callback hears of classes that are made at run time.
constexpr bool kAnnouncesClassesMadeAtRunTime = by_abi(true, false);
// method_getName() gives the oldest selector whose types are like the method's (selectors/alike.h).
constexpr bool kMethodsShareAlikeSelectors = by_abi(false, true);

// +load and +initialize
// One of these methods runs at a time in the whole process, so programs may have two that need each other.
constexpr bool kInitializesOneAtATime = by_abi(false, true);
// Other threads go on waiting for a class's +load even after that has sent the class a message.
constexpr bool kWaitsForWholeLoad = by_abi(true, false);
// class_respondsToSelector() and class_getMethodImplementation() always send +initialize first.
constexpr bool kQuestionsInitialize = by_abi(false, true);

// Missing methods
// class_respondsToSelector() asks the resolver.
constexpr bool kRespondingResolves = by_abi(true, false);
// After a resolver has returned NO, the method is not looked for again.
constexpr bool kBelievesResolver = by_abi(false, true);
// A resolver is not asked from inside itself about the same selector.
constexpr bool kStopsResolverRecursion = by_abi(true, false);
// The runtime sends -forwardingTargetForSelector:, and lookups return _objc_msgForward, which forwards when
// it is called. Otherwise the lookup itself asks the forwarding hooks.
constexpr bool kHasForwardingTargets = by_abi(true, false);

// Type encodings
// A type may have a member's name in front of it, and void has a size of 1.
constexpr bool kReadsGccTypes = by_abi(false, true);
// No member of a structure is aligned to more than 16 bytes, not even a wider vector.
constexpr bool kLimitsMemberAlignment = by_abi(false, true);
// objc_layout_structure_get_info() gives the alignment of the structure so far, and not the member's.
constexpr bool kLayoutGivesRecordAlignment = by_abi(false, true);

}  // namespace impel::rules
