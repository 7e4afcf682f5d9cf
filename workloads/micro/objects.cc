// What the runtime keeps for each object: counts, associations, weak references and locks.
#include <deque>
#include <utility>

#include "workloads/micro/suite.h"

namespace impel::micro {
namespace {

constexpr char kKey = 0;
constexpr std::size_t kGetsAPool = 256;

// An object that its benchmark's thread made and has to itself.
class Owned {
 public:
  explicit Owned(const Suite& suite)
      : library_{suite.library}, object_{suite.test_objects().create(&died_)} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { std::ignore = dies(); }

  operator id() const { return object_; }

  // Releases the object. Returns true if it was deallocated by this release and not earlier.
  [[nodiscard]] bool dies() {
    if (died_ || object_ == nil) return false;
    if (!library_.objc_release) return library_.object_dispose(std::exchange(object_, nil)) == nil;
    library_.objc_release(std::exchange(object_, nil));
    return died_;
  }

 private:
  const Library& library_;
  bool died_ = false;
  id object_;
};

void associate(const Library& library, id owner, id value) {
  library.objc_setAssociatedObject(owner, &kKey, value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
}

// In a pool, because libobjc2 autoreleases what it returns.
bool gets_association(const Library& library, id owner, id expected, std::size_t times) {
  void* pool = library.objc_autoreleasePoolPush();
  bool right = true;
  for (; times > 0; --times) right &= library.objc_getAssociatedObject(owner, &kKey) == expected;
  library.objc_autoreleasePoolPop(pool);
  return right;
}

void get_association(Suite& suite, State& state) {
  Owned value{suite};
  Owned owner{suite};
  associate(suite.library, owner, value);
  bool right = true;
  for (auto _ : state) right &= gets_association(suite.library, owner, value, kGetsAPool);
  suite.report(state, right && owner.dies() && value.dies(), kGetsAPool);
}

// The first thread makes the one owner. The threads begin the loop together, and end it together.
void get_shared_association(Suite& suite, State& state) {
  static std::optional<Owned> value;
  static std::optional<Owned> owner;
  const bool is_first = state.thread_index() == 0;
  if (is_first) associate(suite.library, owner.emplace(suite), value.emplace(suite));
  bool right = true;
  for (auto _ : state) right &= gets_association(suite.library, *owner, *value, kGetsAPool);
  suite.report(state, right && (!is_first || (owner->dies() && value->dies())), kGetsAPool);
  if (!is_first) return;
  owner.reset();
  value.reset();
}

void get_associations_of_many(Suite& suite, State& state) {
  const Library& library = suite.library;
  Owned value{suite};
  std::deque<Owned> owned;
  std::vector<id> owners(kGetsAPool);
  for (id& owner : owners) associate(library, owner = owned.emplace_back(suite), value);
  bool right = true;
  for (auto _ : state) {
    void* pool = library.objc_autoreleasePoolPush();
    for (id owner : owners) right &= library.objc_getAssociatedObject(owner, &kKey) == value;
    library.objc_autoreleasePoolPop(pool);
  }
  owned.clear();
  suite.report(state, right && value.dies(), owners.size());
}

void create_and_dispose(Suite& suite, State& state) {
  const Owned model{suite};
  repeat(suite, state, true,
         [cls = isa_of(model), create = suite.library.class_createInstance,
          dispose = suite.library.object_dispose] {
           id object = create(cls, 4 * sizeof(void*));
           const bool right = isa_of(object) == cls;
           dispose(object);
           return right;
         });
}

// Two values in turn, so that each call retains one and releases the other.
void set_association(Suite& suite, State& state) {
  Owned first{suite};
  Owned second{suite};
  Owned owner{suite};
  id next = first;
  id last = second;
  for (auto _ : state) {
    associate(suite.library, owner, next);
    std::swap(next, last);
  }
  const bool right = gets_association(suite.library, owner, last, 1);
  suite.report(state, right && owner.dies() && first.dies() && second.dies());
}

void set_associations_of_many(Suite& suite, State& state) {
  Owned first{suite};
  Owned second{suite};
  std::deque<Owned> owned;
  std::vector<id> owners(kGetsAPool);
  for (id& owner : owners) owner = owned.emplace_back(suite);
  id next = first;
  id last = second;
  for (auto _ : state) {
    for (id owner : owners) associate(suite.library, owner, next);
    std::swap(next, last);
  }
  bool right = true;
  for (id owner : owners) right &= gets_association(suite.library, owner, last, 1);
  owned.clear();
  suite.report(state, right && first.dies() && second.dies(), owners.size());
}

void create_associate_release(Suite& suite, State& state) {
  Owned value{suite};
  bool right = true;
  for (auto _ : state) {
    Owned owner{suite};
    associate(suite.library, owner, value);
    right &= owner.dies();
  }
  suite.report(state, right && value.dies());
}

void weak_reference(Suite& suite, State& state) {
  const Library& library = suite.library;
  Owned object{suite};
  bool right = true;
  for (auto _ : state) {
    id weak = nil;
    library.objc_initWeak(&weak, object);
    id loaded = library.objc_loadWeakRetained(&weak);
    right &= loaded == object;
    library.objc_release(loaded);
    library.objc_destroyWeak(&weak);
  }
  suite.report(state, right && object.dies());
}

void load_weak(Suite& suite, State& state, id object) {
  const Library& library = suite.library;
  id weak = nil;
  library.objc_initWeak(&weak, object);
  bool right = true;
  for (auto _ : state) {
    id loaded = library.objc_loadWeakRetained(&weak);
    right &= loaded == object;
    library.objc_release(loaded);
  }
  library.objc_destroyWeak(&weak);
  suite.report(state, right);
}

void synchronize(Suite& suite, State& state, id object) {
  int errors = 0;
  for (auto _ : state) {
    errors |= suite.library.objc_sync_enter(object);
    errors |= suite.library.objc_sync_exit(object);
  }
  suite.report(state, errors == 0);
}

void retain_and_release(Suite& suite, State& state, id object) {
  for (auto _ : state) suite.library.objc_release(suite.library.objc_retain(object));
  suite.report(state, TestObjects::payload(object).alive);
}

}  // namespace

void add_object_benchmarks(Suite& suite) {
  const Library& library = suite.library;
  const auto add = [&](const std::string& name, void (*body)(Suite&, State&),
                       const std::optional<Suite::Setting>& setting = {}) {
    suite.add(
             name, [&, body](State& state) { body(suite, state); }, setting)
        ->UseRealTime()
        ->ThreadRange(1, 2);
  };
  const auto add_own_and_shared = [&](const std::string& name, void (*body)(Suite&, State&, id)) {
    suite.add(name + "/own", [&, body](State& state) { body(suite, state, Owned{suite}); })
        ->UseRealTime()
        ->ThreadRange(1, 2);
    const auto shared = made_once([&] { return std::make_unique<Owned>(suite); });
    suite.add(name + "/shared", [&, body, shared](State& state) { body(suite, state, *shared()); })
        ->UseRealTime()
        ->Threads(2);
  };

  add("object/create_dispose", create_and_dispose);
  if (!library.limitation(Role::associate)) {
    add("object/association_get", get_association);
    add("object/association_get/objects:256", get_associations_of_many);
    add("object/association_get/shared", get_shared_association);
    add("object/association_set", set_association);
    add("object/association_set/objects:256", set_associations_of_many);
    add("object/create_associate_release", create_associate_release);
  }
  if (!library.limitation(Role::weak)) {
    add("object/weak", weak_reference);
    add_own_and_shared("object/weak_load", load_weak);
  }
  if (!library.limitation(Role::synchronize)) add_own_and_shared("object/synchronized", synchronize);
  if (library.objc_retain && library.objc_release)
    add_own_and_shared("object/retain_release", retain_and_release);
  for (const auto& table : suite.settings(IMPEL_OPTION_ASSOCIATIONS)) {
    add("table/association_get/" + table.value, get_association, table);
    add("table/association_set/" + table.value, set_association, table);
  }
}

}  // namespace impel::micro
