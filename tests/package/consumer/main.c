#include <impel/options.h>
#include <impel/statistics.h>
#include <objc/runtime.h>
#include <stdio.h>

typedef int (*Send)(id, SEL);

static int answer(id self, SEL selector) { return self != nil && selector != NULL ? 42 : 0; }

int main(void) {
  Class cls = objc_allocateClassPair(Nil, "Oracle", 0);
  SEL selector = sel_registerName("answer");
  class_addMethod(cls, selector, (IMP)(void*)answer, "i@:");
  objc_registerClassPair(cls);

  id oracle = class_createInstance(cls, 0);
  int sum = 0;
  for (int i = 0; i < 10; ++i) sum += ((Send)(void*)objc_msgSend)(oracle, selector);
  object_dispose(oracle);

  impel_statistics statistics;
  impel_get_statistics(&statistics, sizeof statistics);
  printf("%d, %d miss, %s\n", sum, (int)statistics.misses, impel_get_option(IMPEL_OPTION_POLICY));
}
