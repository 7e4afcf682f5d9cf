// Writes any tree of objects as text and reads it back, knowing nothing of their classes beforehand.
#import <impel/NSObject.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* address_of(id object, Ivar ivar) { return (char*)(__bridge void*)object + ivar_getOffset(ivar); }

static void archive(id object, FILE* file) {
  fputs(object_getClassName(object), file);
  if (!object) return;
  fputs(" {", file);
  for (Class cls = [object class]; cls != [NSObject class]; cls = [cls superclass]) {
    unsigned count;
    Ivar* ivars = class_copyIvarList(cls, &count);
    for (unsigned i = 0; i < count; ++i) {
      const char type = *ivar_getTypeEncoding(ivars[i]);
      if (type != _C_INT && type != _C_DBL && type != _C_ID) continue;
      fprintf(file, " %s ", ivar_getName(ivars[i]));
      if (type == _C_INT) fprintf(file, "%d", *(int*)address_of(object, ivars[i]));
      if (type == _C_DBL) fprintf(file, "%.17g", *(double*)address_of(object, ivars[i]));
      if (type == _C_ID) archive(object_getIvar(object, ivars[i]), file);
    }
    free(ivars);
  }
  fputs(" }", file);
}

static id unarchive(FILE* file) {
  char word[128];
  if (fscanf(file, "%127s {", word) != 1) return nil;
  id object = [objc_getClass(word) new];
  while (object && fscanf(file, "%127s", word) == 1 && strcmp(word, "}") != 0) {
    Ivar ivar = class_getInstanceVariable([object class], word);
    if (!ivar) return nil;
    const char type = *ivar_getTypeEncoding(ivar);
    if (type == _C_INT && fscanf(file, "%d", (int*)address_of(object, ivar)) != 1) return nil;
    if (type == _C_DBL && fscanf(file, "%lg", (double*)address_of(object, ivar)) != 1) return nil;
    if (type == _C_ID) object_setIvar(object, ivar, unarchive(file));
  }
  return object;
}

@interface Stop : NSObject
@property int platform;
@property(retain) Stop* next;
@end

@implementation Stop
@end

@interface TimedStop : Stop
@property double minutes;
@end

@implementation TimedStop
@end

int main(void) {
  @autoreleasepool {
    TimedStop* route = [TimedStop new];
    route.minutes = 2.5;
    route.platform = 4;
    route.next = [Stop new];
    route.next.platform = 9;
    archive(route, stdout);

    FILE* file = tmpfile();
    archive(route, file);
    rewind(file);
    TimedStop* copy = unarchive(file);
    fclose(file);
    printf("\nread back: %g minutes, platforms %d and %d\n", copy.minutes, copy.platform, copy.next.platform);
  }
}
