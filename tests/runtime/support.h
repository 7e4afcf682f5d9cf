// Classes, methods and options for the runtime's tests, through the public API alone.
#pragma once

#include <gtest/gtest.h>
#include <impel/category.h>
#include <impel/options.h>
#include <impel/statistics.h>
#include <objc/objc-arc.h>
#include <objc/runtime.h>

#include <array>
#include <atomic>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace impel::test {

template <typename Result = long, typename... Arguments>
Result send(void* receiver, SEL selector, Arguments... arguments) {
  return reinterpret_cast<Result (*)(void*, SEL, Arguments...)>(objc_msgSend)(receiver, selector,
                                                                              arguments...);
}

// From a lambda without captures.
template <typename Lambda>
IMP as_imp(Lambda lambda) {
  return reinterpret_cast<IMP>(+lambda);
}

constexpr long kBodies = 256;

// An implementation that returns `answer`, from 0 to kBodies - 1.
inline IMP returning(long answer) {
  static const auto bodies = []<long... kAnswer>(std::integer_sequence<long, kAnswer...>) {
    return std::array{as_imp([](id, SEL) { return kAnswer; })...};
  }(std::make_integer_sequence<long, kBodies>{});
  return bodies.at(answer);
}

inline SEL numbered(size_t number) { return sel_registerName(("selector" + std::to_string(number)).c_str()); }

inline Class new_class(Class superclass = nullptr) {
  static std::atomic<int> made;
  Class cls = objc_allocateClassPair(superclass, ("Made" + std::to_string(made++)).c_str(), 0);
  objc_registerClassPair(cls);
  return cls;
}

inline Class metaclass(Class cls) { return object_getClass(reinterpret_cast<id>(cls)); }

inline void add(Class cls, SEL selector, IMP imp) { ASSERT_TRUE(class_addMethod(cls, selector, imp, "q@:")); }
inline void add(Class cls, const char* name, IMP imp) { add(cls, sel_registerName(name), imp); }

// With methods numbered from 0, each returning its number modulo kBodies.
inline Class class_with_methods(size_t count) {
  Class cls = new_class();
  for (size_t i = 0; i < count; ++i) add(cls, numbered(i), returning(static_cast<long>(i % kBodies)));
  return cls;
}

inline impel_method method(SEL selector, long answer) {
  return {selector, reinterpret_cast<void (*)()>(returning(answer)), "q@:"};
}

inline bool attach(Class cls, const std::vector<impel_method>& own,
                   const std::vector<impel_method>& of_class = {}) {
  const impel_category category{"Test", own.data(), own.size(), of_class.data(), of_class.size()};
  return impel_attach_categories(cls, &category, 1);
}

inline impel_statistics statistics() {
  impel_statistics all;
  impel_get_statistics(&all, sizeof all);
  return all;
}

inline impel_class_statistics statistics(Class cls) {
  impel_class_statistics one;
  impel_get_class_statistics(cls, &one, sizeof one);
  return one;
}

inline std::vector<std::string> choices(impel_option option) {
  std::vector<std::string> names;
  for (impel_choice choice; impel_get_choice(option, names.size(), &choice);) names.emplace_back(choice.name);
  return names;
}

inline bool under_rseq() { return std::string_view{impel_get_option(IMPEL_OPTION_RCU)} == "rseq"; }

class ScopedOption {
 public:
  ScopedOption(impel_option option, const std::string& value)
      : option_(option), old_(impel_get_option(option)) {
    char error[256] = "";
    EXPECT_TRUE(impel_set_option(option, value.c_str(), error, sizeof error)) << error;
  }
  ~ScopedOption() { EXPECT_TRUE(impel_set_option(option_, old_, nullptr, 0)); }

 private:
  impel_option option_;
  const char* old_;
};

// Any word that points at a class can be sent a message.
struct OnStack {
  Class isa;
};

}  // namespace impel::test
