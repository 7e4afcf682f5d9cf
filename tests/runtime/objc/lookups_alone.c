// Makes every kind of lookup while each of the runtime's locks is held, and then with the locks free, and
// fails if any of them calls malloc or free. It takes the path of either ABI's library.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kNames = 3000, kClasses = 40, kOwnKeys = 40 };

extern void* __libc_malloc(size_t bytes);
extern void* __libc_calloc(size_t count, size_t bytes);
extern void* __libc_realloc(void* block, size_t bytes);
extern void* __libc_memalign(size_t alignment, size_t bytes);
extern void __libc_free(void* block);

static __thread int is_looking_up;

static void forbid_in_lookup(void) {
  if (is_looking_up) abort();
}

void* malloc(size_t bytes) { return forbid_in_lookup(), __libc_malloc(bytes); }
void* calloc(size_t count, size_t bytes) { return forbid_in_lookup(), __libc_calloc(count, bytes); }
void* realloc(void* block, size_t bytes) { return forbid_in_lookup(), __libc_realloc(block, bytes); }
void* aligned_alloc(size_t alignment, size_t bytes) {
  return forbid_in_lookup(), __libc_memalign(alignment, bytes);
}
void free(void* block) { forbid_in_lookup(), __libc_free(block); }

typedef void* (*Call)(const void* first, const void* second, const void* third, const void* fourth);

static void* library;
static Call import(const char* name) { return (Call)dlsym(library, name); }

static Call lookup, lookup_super, responds, class_named;
static void *names[kNames], *missing[kNames], *classes[kClasses];
static long right_answers;

static void method(void) {}
static void forwarded(void) {}
static void* forward(void* receiver, void* name) { return (void)receiver, (void)name, (void*)forwarded; }
static signed char resolve(void) { return 0; }

static void look_up_all(void) {
  is_looking_up = 1;
  for (int i = 0; i < kNames * kClasses / 4; ++i) {
    void* object[] = {classes[i % kClasses]};
    void* super[] = {object, classes[0]};
    const int name = i / kClasses * 4;
    right_answers += lookup(object, names[name], 0, 0) == (void*)method;
    right_answers += lookup_super(super, names[name + 1], 0, 0) == (void*)method;
    right_answers += lookup(class_named("Base", 0, 0, 0), names[name + 2], 0, 0) == (void*)method;
    right_answers += (char)(long)responds(*object, names[name + 3], 0, 0) == 1;
    right_answers += (char)(long)responds(*object, missing[name], 0, 0) == 0;
    right_answers += lookup(object, missing[name + 1], 0, 0) != (void*)method;
    right_answers += lookup(0, missing[name], 0, 0) != 0;
  }
  is_looking_up = 0;
}

static void* look_up_in_thread(void* unused) { return look_up_all(), unused; }

static void make_classes(void) {
  char text[32];
  for (int i = 0; i < kClasses; ++i) {
    snprintf(text, sizeof text, i == 0 ? "Base" : "Class%d", i);
    classes[i] = import("objc_allocateClassPair")(i == 0 ? 0 : classes[0], text, 0, 0);
    import("objc_registerClassPair")(classes[i], 0, 0, 0);
  }
  for (int i = 0; i < kNames; ++i) {
    snprintf(text, sizeof text, "method%d", i);
    names[i] = import("sel_registerName")(text, 0, 0, 0);
    missing[i] = import("sel_registerName")(text + 1, 0, 0, 0);
    // A long double among the results makes a lookup for nil consult the selectors' types.
    import("class_addMethod")(classes[0], names[i], (void*)method, i == 0 ? "D@:" : "v@:");
  }
  import("class_addMethod")(*(void**)classes[1],
                            import("sel_registerName")("resolveInstanceMethod:", 0, 0, 0), (void*)resolve,
                            "c@::");
  for (int i = 0; i < kClasses; ++i) lookup(classes[i], names[0], 0, 0);  // +initialize
}

int main(int count, char** arguments) {
  // Registered before the runtime's handlers, so these run while those hold every lock.
  pthread_atfork(look_up_all, look_up_all, look_up_all);
  // The C library allocates for a thread's value of any later key.
  for (pthread_key_t key, made = 0; made < kOwnKeys; ++made) pthread_key_create(&key, 0);
  if (count != 2 || !(library = dlopen(arguments[1], RTLD_NOW))) return 2;
  lookup = import("objc_msg_lookup");
  lookup_super = import("objc_msg_lookup_super");
  responds = import("class_respondsToSelector");
  class_named = import("objc_get_class");
  *(void**)dlsym(library, "__objc_msg_forward2") = (void*)forward;
  import("impel_start_counting_miss_causes")(0, 0, 0, 0);
  make_classes();

  const long each_pass = 7L * kNames * kClasses / 4;
  if (fork() == 0) _exit(right_answers != 2 * each_pass);
  int status = 0;
  wait(&status);
  pthread_t thread;
  pthread_create(&thread, 0, look_up_in_thread, 0);
  pthread_join(thread, 0);
  look_up_all();
  return status != 0 || right_answers != 4 * each_pass;
}
