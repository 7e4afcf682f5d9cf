"""Starting the runtime and loading images, in orders and conditions that need a process of their own."""

import re
import resource
import shutil
import subprocess

import pytest

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ("objc/runtime", "dlfcn", "pthread", "semaphore", "stdio", "stdlib", "string", "unistd")
)
LIBRARY = ["-shared", "-fPIC"]
DROP_IN, OWN = "lib/impel/libobjc.so.4", "lib/libimpel.so"


@pytest.fixture
def compile_text(source, tmp_path):
    def run(name, text, *flags):
        language = ["-fobjc-runtime=gnustep-2.2", "-fblocks", f"-I{source}/runtime/include", "-D_GNU_SOURCE"]
        command = [
            "clang-19",
            "-w",
            "-rdynamic",
            *language,
            "-xobjective-c",
            "-",
            "-xnone",
            *flags,
            "-o",
            name,
        ]
        subprocess.run(command, input=HEADERS + text, text=True, check=True, cwd=tmp_path)
        return tmp_path / name

    return run


@pytest.fixture
def runtime(build):
    return [build / OWN, f"-Wl,-rpath,{build}/lib"]


@pytest.fixture
def run(tmp_path):
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=tmp_path, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def limit(which, value):
    return lambda: resource.setrlimit(which, (value, value))


ROOT = "@interface Root { Class isa; } @end @implementation Root + (int)zero { return 0; } @end\n"


def test_a_library_that_does_not_name_the_runtime_loads_in_either_order(compile_text, runtime, run):
    library = compile_text("libroot.so", ROOT + "int check(void) { return [Root zero]; }", *LIBRARY)
    for order in ([library, *runtime], [*runtime, library]):
        run(compile_text("program", "int check(void); int main(void) { return check(); }", *order))


# Its constructor runs before the runtime's. Each call is made in a child, so each is the first.
CALLS_EVERYTHING = """
#include <sys/wait.h>
void call_everything(void) {
  char name[256];
  if (getenv("NO_CALLS")) return;
  for (FILE* names = fopen("names", "r"); fscanf(names, "%255s", name) == 1;) {
    long (*function)(long, long, long, long, long, long) = dlsym(RTLD_DEFAULT, name);
    const int takes_name = !!strstr(getenv("TAKE_NAMES"), name);
    if (fork() == 0) _exit(function(takes_name ? (long)"Object" : 0, 0, 0, 0, 0, 0) != 0 && takes_name);
    int status;
    wait(&status);
    printf("%s %d\\n", name, status);
    fflush(stdout);
  }
}
__attribute__((constructor)) static void call_early(void) {
  if (getenv("EARLY")) call_everything();
}
"""
CALLS_LATE = """
#include <stdlib.h>
void call_everything(void);
int main(void) { if (!getenv("EARLY")) call_everything(); }
"""
TAKE_NAMES = "objc_getClass objc_lookUpClass objc_getMetaClass objc_get_class sel_registerName"


@pytest.mark.parametrize("library", [OWN, DROP_IN])
def test_every_call_works_before_the_constructor_as_after_it(build, run, tmp_path, library):
    listed = run("nm", "--dynamic", "--defined-only", build / library).splitlines()
    names = [line.split()[2] for line in listed if line.split()[1] in "TW" and " _Z" not in line]
    # No thread may end in a constructor.
    names = [name for name in names if name != "objc_thread_exit"]
    (tmp_path / "names").write_text("\n".join(names))
    compiler = ["clang-19", "-w", "-D_GNU_SOURCE", "-xc", "-", "-xnone"]
    run(*compiler, *LIBRARY, "-o", "libearly.so", input=HEADERS.split("\n", 1)[1] + CALLS_EVERYTHING)
    run(*compiler, build / library, tmp_path / "libearly.so", "-o", "program", input=CALLS_LATE)

    def results(**variables):
        variables |= {"TAKE_NAMES": TAKE_NAMES, "LD_LIBRARY_PATH": (build / library).parent}
        return run("./program", env=variables, preexec_fn=limit(resource.RLIMIT_CORE, 0)).splitlines()

    results(LD_DEBUG="files", LD_DEBUG_OUTPUT="trace", NO_CALLS="1")
    (trace,) = tmp_path.glob("trace.*")
    constructed = re.findall(r"calling init: .*/(libearly|libimpel|libobjc)", trace.read_text())
    assert len(constructed) == 2 and constructed[0] == "libearly"
    early = results(EARLY="1")
    assert early == results() and len(early) == len(names) > 100
    assert {f"{name} 256" for name in TAKE_NAMES.split()} <= set(early)


USES_BLOCKS_EARLY = """
#include <Block.h>
#include <objc/objc-arc.h>
__attribute__((constructor(101))) static void use_early(void) {
  id global = (id)^{};
  printf("%s ", class_getName(object_getClass(objc_retain(global))));
  objc_release(global);
  objc_setAssociatedObject(global, "key", global, OBJC_ASSOCIATION_ASSIGN);
  int number = 5;
  printf("%d ", Block_copy(^{ return number; })());
  printf("%d\\n", objc_getAssociatedObject(global, "key") == global);
}
"""


def test_blocks_and_associations_work_before_the_constructor(compile_text, runtime, run):
    library = compile_text("libearly.so", USES_BLOCKS_EARLY, *LIBRARY)
    program = compile_text("program", "int main(void) {}", *runtime, library)
    assert run(program, env={"IMPEL_ASSOCIATIONS": "tbb"}) == "_NSConcreteGlobalBlock 5 1\n"


def test_a_program_starts_in_a_small_address_space(compile_text, runtime, run):
    program = compile_text("program", ROOT + "int main(void) { return [Root zero]; }", *runtime)
    run(program, preexec_fn=limit(resource.RLIMIT_AS, 32 << 20))


SHOWS_BLOCKS = """
#include <malloc.h>
int main(void) {
  Class cls = objc_lookUpClass("Root");
  object_dispose(class_createInstance(cls, 0));
  int grew = 0;
  for (int i = 0; i < 1000; ++i) {
    const size_t before = mallinfo2().uordblks;
    class_createInstance(cls, 0);
    grew += mallinfo2().uordblks > before;
  }
  puts(grew > 900 ? "malloc" : grew < 100 ? "slabs" : "unclear");
}
"""


def test_objects_come_from_slabs_unless_malloc_is_chosen(compile_text, runtime, run):
    program = compile_text("program", ROOT + SHOWS_BLOCKS, *runtime)
    for value, expected in (("", "slabs"), ("slabs", "slabs"), (" Malloc", "malloc")):
        assert run(program, env={"IMPEL_ALLOCATOR": value}).strip() == expected
    refused = subprocess.run(program, env={"IMPEL_ALLOCATOR": "tbb"}, capture_output=True, text=True)
    assert refused.returncode == 2 and "no allocator 'tbb'; there are slabs, malloc" in refused.stderr


GIVES_PAGES_BACK = """
#include <sys/mman.h>
enum { kObjects = 500000 };
static id objects[kObjects];
int main(void) {
  Class cls = objc_lookUpClass("Root");
  for (int i = 0; i < kObjects; ++i) objects[i] = class_createInstance(cls, 200);
  // The last one stays, so that malloc cannot shorten its heap.
  for (int i = 0; i < kObjects - 1; ++i) object_dispose(objects[i]);
  int resident = 0;
  for (int i = 0; i < kObjects; i += 100) {
    unsigned char state = 0;
    mincore((void*)((size_t)objects[i] & -(size_t)getpagesize()), 1, &state);
    resident += state & 1;
  }
  printf("%d", resident * 100 * 100 / kObjects);
}
"""


@pytest.mark.skipif(resource.getpagesize() > 4096, reason="a slab holds few pages of this size, or none")
def test_most_pages_of_many_freed_objects_go_back_to_the_system(compile_text, runtime, run):
    percent_left = int(run(compile_text("program", ROOT + GIVES_PAGES_BACK, *runtime), env={}))
    assert percent_left < 60


EMPTIES_ASSOCIATIONS = """
#include <malloc.h>
enum { kObjects = 300000 };
static id objects[kObjects];
static long resident_pages(void) {
  malloc_trim(0);
  long pages = 0;
  fscanf(fopen("/proc/self/statm", "r"), "%*ld %ld", &pages);
  return pages;
}
int main(void) {
  for (int i = 0; i < kObjects; ++i) objects[i] = class_createInstance(objc_lookUpClass("Root"), 0);
  const long before = resident_pages();
  for (int i = 0; i < kObjects; ++i) objc_setAssociatedObject(objects[i], objects, objects[0], 0);
  const long full = resident_pages();
  for (int i = 0; i < kObjects; ++i) objc_removeAssociatedObjects(objects[i]);
  printf("%ld", 100 * (resident_pages() - before) / (full - before));
}
"""


@pytest.mark.skipif(resource.getpagesize() > 4096, reason="the smallest tables keep most pages of this size")
def test_the_memory_of_removed_associations_can_go_back_to_the_system(compile_text, runtime, run):
    assert int(run(compile_text("program", ROOT + EMPTIES_ASSOCIATIONS, *runtime), env={})) < 50


USES_UP_STATIC_TLS = """
static void* runtime;
#define CALL(name) ((void* (*)())dlsym(runtime, #name))
static void* answer(void* self, void* name) { return name; }
static void* send_twice(void* object) {
  void* name = CALL(sel_registerName)("answer");
  for (int i = 0; i < 2; ++i) printf("%d", CALL(objc_msg_lookup)(object, name) == answer);
  return 0;
}
int main(int count, char** arguments) {
  char path[32];
  for (int i = 0; sprintf(path, "./filler%d.so", i), dlopen(path, RTLD_NOW); ++i) continue;
  if (!strstr(dlerror(), "static TLS") || !(runtime = dlopen(arguments[1], RTLD_NOW))) return puts(dlerror());
  void* object[] = {CALL(objc_getClass)("Object")};
  CALL(class_addMethod)(*object, CALL(sel_registerName)("answer"), answer, "^v@:");
  pthread_t thread;
  pthread_create(&thread, 0, send_twice, object);
  pthread_join(thread, 0);
  send_twice(object);
}
"""
FILLER = '__thread char data[64] __attribute__((tls_model("initial-exec"))); char* get(void) { return data; }'


def test_the_libraries_load_when_static_thread_storage_has_run_out(build, run, tmp_path):
    compiler = ["clang-19", "-w", "-D_GNU_SOURCE", "-xc", "-"]
    run(*compiler, *LIBRARY, "-o", "filler.so", input=FILLER)
    for number in range(100):
        shutil.copy(tmp_path / "filler.so", tmp_path / f"filler{number}.so")
    run(*compiler, "-o", "program", input=HEADERS.split("\n", 1)[1] + USES_UP_STATIC_TLS)
    for library in (OWN, DROP_IN):
        for scheme in ("rseq", "epoch"):
            assert run("./program", build / library, env={"IMPEL_RCU": scheme}) == "1111"


LISTS_OWN_CLASSES = """
int main(int count, char** arguments) {
  Dl_info place;
  dladdr(main, &place);
  const char* paths[] = {place.dli_fname, "./link", "/dev/null"};
  for (int i = 0; i < 3; ++i) {
    const char** names = objc_copyClassNamesForImage(paths[i], 0);
    printf("%s ", names ? *names : "none");
  }
}
"""


def test_an_image_is_found_by_any_of_its_names(compile_text, runtime, run, tmp_path):
    (tmp_path / "link").symlink_to(compile_text("program", ROOT + LISTS_OWN_CLASSES, *runtime))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/by-path").symlink_to(tmp_path / "program")
    for command in ("./program", "by-path"):
        assert run(command, env={"PATH": str(tmp_path / "bin")}) == "Root Root none "


BASE = "@interface Base { Class isa; } @end\n"
SUBCLASS_BUNDLE = """
@interface Sub : Base @end
@implementation Sub + (void)load { puts("Sub"); } @end
@implementation Base (Bundled) + (void)load { puts("Bundled"); } @end
"""
OPENS_FROM_ANOTHER_LOAD = """
static void open_bundle(void) { dlopen("./bundle.so", RTLD_NOW); puts("opened"); }
@interface Before { Class isa; } @end
@implementation Before + (void)load { open_bundle(); } @end
@implementation Base + (void)load { puts("Base"); } @end
"""
OPENS_FROM_ITS_OWN_LOAD = """
@implementation Base + (void)load { dlopen("./bundle.so", RTLD_NOW); puts("Base"); } @end
"""


@pytest.mark.parametrize(
    ("host", "order"),
    [(OPENS_FROM_ANOTHER_LOAD, "Base Sub Bundled opened"), (OPENS_FROM_ITS_OWN_LOAD, "Base Sub Bundled")],
    ids=["another", "own"],
)
def test_a_bundle_that_is_opened_from_load_keeps_the_order(compile_text, runtime, run, host, order):
    compile_text("bundle.so", BASE + SUBCLASS_BUNDLE, *LIBRARY)
    assert run(compile_text("program", BASE + host + "int main(void) {}", *runtime)).split() == order.split()


MAKES_AN_AWAITED_CLASS = """
static void* open_bundle(void* unused) { return dlopen("./bundle.so", RTLD_NOW); }
@interface Bridged @end
@implementation Bridged (Extras)
+ (void)load {
  // It may wait for a thread that opens a bundle, as any use of the dynamic linker might.
  pthread_t thread;
  void* opened;
  pthread_create(&thread, 0, open_bundle, 0);
  pthread_join(thread, &opened);
  puts(opened ? "loaded" : dlerror());
}
+ (int)extra { return 4; }
@end
int main(void) {
  Class cls = objc_allocateClassPair(Nil, "Bridged", 0);
  puts("allocated");
  objc_registerClassPair(cls);
  printf("%d\\n", [cls extra]);
}
"""


def test_a_class_made_at_run_time_gets_the_categories_that_waited(compile_text, runtime, run):
    compile_text("bundle.so", ROOT, *LIBRARY)
    assert run(compile_text("program", MAKES_AN_AWAITED_CLASS, *runtime)) == "allocated\nloaded\n4\n"


# +load goes on only when the main thread is asleep in its send, or has wrongly got through.
SLOW_BUNDLE = """
extern sem_t is_loading;
extern _Atomic int is_sending, has_sent;
static volatile int is_ready;
static int main_thread_sleeps(void) {
  char state = 0;
  FILE* file = fopen("/proc/self/stat", "r");
  fscanf(file, "%*d %*s %c", &state);
  fclose(file);
  return state == 'S';
}
static void prepare(void) {
  sem_post(&is_loading);
  while (!has_sent && !(is_sending && main_thread_sleeps())) usleep(100);
  is_ready = 1;
}
@interface Base { Class isa; } @end
@implementation Base + (int)isReady { return is_ready; } @end
@interface Codec : Base @end
@implementation Codec + (void)load { OWN_LOAD; } @end
@implementation Base (Prepared) + (void)load { CATEGORY_LOAD; } @end
"""
SENDS_DURING_LOAD = """
@protocol Ready + (int)isReady; @end
sem_t is_loading;
_Atomic int is_sending, has_sent;
static void* load(void* unused) { return dlopen("./bundle.so", RTLD_NOW); }
int main(void) {
  pthread_t thread;
  sem_init(&is_loading, 0, 0);
  pthread_create(&thread, 0, load, 0);
  sem_wait(&is_loading);
  Class<Ready> codec = (Class)objc_getClass("Codec");
  is_sending = 1;
  printf("%d", [codec isReady]);
  has_sent = 1;
  pthread_join(thread, 0);
}
"""


@pytest.mark.parametrize(
    ("own", "category"), [("prepare()", ""), ("[self isReady]; prepare()", ""), ("", "prepare()")]
)
def test_another_threads_message_waits_for_load(compile_text, runtime, run, own, category):
    compile_text("bundle.so", SLOW_BUNDLE, f"-DOWN_LOAD={own}", f"-DCATEGORY_LOAD={category}", *LIBRARY)
    assert run(compile_text("program", SENDS_DURING_LOAD, *runtime)) == "1"


RECURSES_IN_RESOLVER = """
static int asked;
@implementation Root (Resolving)
+ (BOOL)resolveInstanceMethod:(SEL)name { ++asked; return class_respondsToSelector(self, name) && asked; }
@end
int main(void) {
  return class_respondsToSelector(objc_lookUpClass("Root"), @selector(missing)) || asked > 20;
}
"""


def test_a_resolver_without_unwind_tables_does_not_recurse_for_ever(compile_text, runtime, run):
    flags = [
        "-fno-exceptions",
        "-fno-objc-exceptions",
        "-fno-asynchronous-unwind-tables",
        "-fno-unwind-tables",
    ]
    run(compile_text("program", ROOT + RECURSES_IN_RESOLVER, *flags, *runtime))


@pytest.mark.parametrize("library", [OWN, DROP_IN])
@pytest.mark.parametrize(
    "variables",
    [{}, {"IMPEL_RCU": "epoch", "IMPEL_CACHE_POLICY": "objc4"}],
    ids=["default", "epoch"],
)
def test_a_lookup_needs_no_lock_and_no_malloc(build, run, library, variables):
    run(build / "tests/runtime/objc/lookups_alone", build / library, env=variables)
