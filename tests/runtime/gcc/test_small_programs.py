"""Programs for GCC's runtime that need several images, or a process of their own."""

import subprocess

import pytest

HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("objc/Object", "objc/runtime", "dlfcn", "stdio", "string")
)
LIBRARY = ["-shared", "-fPIC"]
on_both = pytest.mark.parametrize("runtime", ["gcc", "impel"])


@pytest.fixture
def compile_text(tmp_path):
    def run(name, text, *flags, compiler="gcc"):
        command = [compiler, "-w", "-std=gnu11", "-rdynamic", "-xobjective-c", "-", "-xnone", *flags]
        command += ["-lobjc", "-o", name]
        subprocess.run(command, input=HEADERS + text, text=True, check=True, cwd=tmp_path)
        return tmp_path / name

    return run


MAKES_AN_AWAITED_CLASS = """
#include <pthread.h>
static const char* bundle;
static void* open_bundle(void* unused) { return dlopen(bundle, RTLD_NOW); }
const int __objc_class_name_Bridged = 0;
@interface Bridged : Object @end
@implementation Bridged (Extras)
+ (int)extra { return 1; }
+ (void)load {
  // It may wait for a thread that opens a bundle, as any use of the dynamic linker might.
  pthread_t thread;
  if (bundle && !pthread_create(&thread, 0, open_bundle, 0)) pthread_join(thread, 0);
  puts("category loaded");
}
@end
@interface Native : Bridged @end
@implementation Native
+ (int)extra { return 1 + (int)[super extra]; }
@end
int main(int count, char** arguments) {
  bundle = arguments[1];
  objc_registerClassPair(objc_allocateClassPair(objc_getClass("Object"), "Bridged", 0));
  if (bundle) open_bundle(0);
  printf("%d %d\\n", (int)[(id)objc_getClass("Bridged") extra], (int)[Native extra]);
}
"""


def test_a_class_made_at_run_time_wakes_what_waited_for_it(compile_text, run_on):
    program = compile_text("program", MAKES_AN_AWAITED_CLASS)
    # GCC's runtime goes on only when another module loads.
    bundle = compile_text("bundle.so", "@interface Other : Object @end @implementation Other @end", *LIBRARY)
    assert run_on("gcc", program, bundle).stdout.endswith("1 2\n")
    for arguments in ([bundle], []):
        assert run_on("impel", program, *arguments).stdout == "category loaded\n1 2\n"


HAS_OWN_FUNCTIONS = """
id objc_storeWeak(id* place, id value) { puts("weak"); return *place = value; }
void objc_setAssociatedObject(id owner, const void* key, id value, long policy) { puts("association"); }
void* _Block_copy(const void* block) { puts("block"); return 0; }
void use(void) { id weak; objc_storeWeak(&weak, 0); objc_setAssociatedObject(0, 0, 0, 0); _Block_copy(0); }
"""
OPENS_AND_USES = """
int main(int count, char** arguments) {
  ((void (*)(void))dlsym(dlopen(arguments[1], RTLD_NOW), "use"))();
  return !objc_getClass("Object");
}
"""


@on_both
def test_a_library_keeps_its_own_weak_references_associations_and_blocks(compile_text, run_on, runtime):
    library = compile_text("own.so", HAS_OWN_FUNCTIONS, *LIBRARY)
    done = run_on(runtime, compile_text("program", OPENS_AND_USES), library)
    assert done.stdout == "weak\nassociation\nblock\n"


HAS_AN_ALIAS = """
@interface Shape : Object @end
@implementation Shape + (int)sides { return 4; } @end
@compatibility_alias OldShape Shape;
void use(void) { printf("%d %d\\n", [OldShape sides], objc_getClass("OldShape") == Nil); }
"""


@on_both
def test_clangs_class_aliases_load(compile_text, run_on, runtime):
    headers = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    flags = ["-fobjc-runtime=gcc", f"-idirafter{headers}", *LIBRARY]
    library = compile_text("alias.so", HAS_AN_ALIAS, *flags, compiler="clang-19")
    assert run_on(runtime, compile_text("program", OPENS_AND_USES), library).stdout == "4 1\n"


OPENS_FROM_LOAD = """
static void open_bundle(void) { if (!dlopen("./bundle.so", RTLD_NOW)) puts(dlerror()); }
@interface Before : Object @end
@implementation Before + (void)load { open_bundle(); } @end
@interface Base : Object @end
@implementation Base + (void)load { puts("Base"); } @end
@interface After : Object @end
@implementation After + (void)load { open_bundle(); } @end
int main(void) {}
"""
SUBCLASS = """
@interface Base : Object @end
@interface Sub : Base @end
@implementation Sub + (void)load { puts("Sub"); } @end
"""


def test_a_bundle_that_is_opened_from_load_comes_after_its_superclass(compile_text, run_on, tmp_path):
    compile_text("bundle.so", SUBCLASS, *LIBRARY)
    assert run_on("impel", compile_text("program", OPENS_FROM_LOAD), cwd=tmp_path).stdout == "Base\nSub\n"


OPENS_FROM_ITS_OWN_LOAD = """
@interface Base : Object @end
@implementation Base + (void)load { dlopen("./bundle.so", RTLD_NOW); puts("Base"); } @end
@implementation Base (Own) + (void)load { puts("Own"); } @end
int main(void) {}
"""


def test_a_running_load_holds_up_those_of_its_categories_and_subclasses(compile_text, run_on, tmp_path):
    compile_text("bundle.so", SUBCLASS, *LIBRARY)
    done = run_on("impel", compile_text("program", OPENS_FROM_ITS_OWN_LOAD), cwd=tmp_path)
    assert done.stdout == "Base\nOwn\nSub\n"


REGISTERS_MANY = """
int main(void) {
  char name[16];
  for (int i = 0; i < 1100000; ++i) {
    sprintf(name, "key%d", i);
    if (strcmp(sel_getName(sel_registerName(name)), name) != 0) return 1;
  }
  return !sel_isEqual(sel_registerName("key7"), @selector(key7));
}
"""


def test_there_may_be_more_than_a_million_selectors(compile_text, run_on):
    run_on("impel", compile_text("program", REGISTERS_MANY))


INITIALIZES_OBJECT = """
@implementation Object (Starting) + (void)initialize { puts("Object"); } @end
@interface Root { Class isa; } @end
@implementation Root + (void)initialize { puts("Root"); } + (void)start {} @end
int main(void) { [Root start]; }
"""


@on_both
def test_object_is_initialised_before_another_root_class(compile_text, run_on, runtime):
    assert run_on(runtime, compile_text("program", INITIALIZES_OBJECT)).stdout == "Object\nRoot\n"
