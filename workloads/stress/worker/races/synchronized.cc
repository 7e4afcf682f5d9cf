// @synchronized lets one thread in at a time, is recursive, and leaves nothing behind.
#include <fmt/format.h>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

struct Room {
  id object = nil;
  // Not atomic, so that a sanitizer checks that the runtime orders the visits.
  const Actor* volatile occupant = nullptr;
};
using Rooms = std::array<Room, 3>;

class Synchronized {
 public:
  explicit Synchronized(id object) : object_{object} {
    check("objc_sync_enter", subject().objc_sync_enter(object));
  }
  Synchronized(const Synchronized&) = delete;
  Synchronized& operator=(const Synchronized&) = delete;
  ~Synchronized() { check("objc_sync_exit", subject().objc_sync_exit(object_)); }

 private:
  static void check(const char* call, int result) {
    if (result != 0) violation(call, "success", fmt::format("error {}", result));
  }

  id object_;
};

// Rooms are entered in order, so there is no deadlock of our own making.
void visit(std::span<Room> rooms, Actor& actor) {
  const std::size_t index = actor.random.below(rooms.size());
  Room& room = rooms[index];
  const auto expect = [&room](const Actor* occupant) {
    if (room.occupant != occupant) violation("@synchronized", "one thread inside", "two");
  };
  const Synchronized outer{room.object};
  expect(nullptr);
  room.occupant = &actor;
  {
    const Synchronized again{room.object};
  }
  if (index + 1 < rooms.size() && actor.random.chance(0.25)) visit(rooms.subspan(index + 1), actor);
  if (actor.random.chance(0.25)) actor.dawdle();
  expect(&actor);
  room.occupant = nullptr;
}

}  // namespace

void add_synchronizers(Round& round, const Family& family) {
  require(subject().objc_sync_enter != nullptr, "the runtime has no objc_sync_enter");
  // A class of their own, since a runtime may change the class of an object that is locked.
  Class cls = round.create_class("Room", family.link(0), {});
  const auto create = [cls] { return subject().class_createInstance(cls, sizeof(Class)); };
  Rooms& rooms = round.make<Rooms>();
  for (Room& room : rooms) room.object = create();
  round.at_end([&rooms] {
    for (const Room& room : rooms) subject().object_dispose(room.object);
  });
  round.add_threads("synchronize", 3, [&rooms, create](Actor& actor) {
    while (actor.goes_on()) {
      for (int i = 0; i < 8; ++i) visit(rooms, actor);
      Room passing{create()};
      visit({&passing, 1}, actor);
      subject().object_dispose(passing.object);
    }
  });
}

}  // namespace impel
