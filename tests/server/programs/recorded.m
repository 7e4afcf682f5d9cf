// A program to record, for either ABI. Its argument says what to do.
#include <objc/runtime.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((objc_root_class))
@interface Root {
  Class isa;
}
@end
@implementation Root
+ (id)make {
  return class_createInstance(self, 0);
}
- (void)inherited {
}
- (void)overridden {
}
@end

@interface Middle : Root
@end
@implementation Middle
@end

@interface Leaf : Middle
@end
@implementation Leaf
- (void)overridden {
  [super overridden];
}
@end

static void* send_many(void* leaf) {
  for (int count = 0; count < 50000; ++count) [(id)leaf inherited];
  return NULL;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  static id leaf;  // it lasts until the program ends
  leaf = [Leaf make];
  [leaf inherited];
  [leaf overridden];
  [(id)nil inherited];

  if (strcmp(mode, "threads") == 0) {
    pthread_t threads[4];
    for (int index = 0; index < 4; ++index) pthread_create(&threads[index], NULL, send_many, leaf);
    for (int index = 0; index < 4; ++index) pthread_join(threads[index], NULL);
  } else if (strcmp(mode, "children") == 0) {
    if (fork() == 0) {
      send_many(leaf);
      execl(argv[0], argv[0], NULL);
    }
    closefrom(3);
    send_many(leaf);
    wait(NULL);
  } else if (strcmp(mode, "killed") == 0) {
    raise(SIGKILL);
  } else if (strcmp(mode, "echo") == 0) {
    for (int c = getchar(); c != EOF; c = getchar()) putchar(c);
    fputs("a warning\n", stderr);
    return 7;
  } else if (strcmp(mode, "wait") == 0) {
    puts("ready");
    fflush(stdout);
    sleep(60);
  }
  return 0;
}
