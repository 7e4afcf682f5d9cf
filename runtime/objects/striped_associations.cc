// The default table of associations: for each stripe of owners, one open-addressed table by owner and key.
// Readers: a get, inside an epoch read section. It takes the lock only for a value that it must retain.
// Writers: hold the stripe's lock.
// 1. An entry never moves. To grow or shrink, a writer publishes new slots and retires the old.
// 2. No unused slot lies between an entry and its home, and at least a quarter of the slots are unused.
// 3. A slot with no value may be given to another owner and key. It gets a new stamp before its new value.
// 4. A slot's stamp says that a get must retain the value whenever that is so.
// tests/model/associations.pml checks these.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "base/fatal.h"
#include "base/faults.h"
#include "objects/association_table.h"
#include "rcu/epoch.h"
#include "rcu/reclaim.h"

namespace impel {
namespace {

// An owner and a key, in forms that a leak checker does not take for references.
struct AssociationName {
  uint64_t owner_hash;  // no two owners have the same one, and none has zero
  uintptr_t inverted_key;

  static AssociationName of(id owner, const void* key) {
    return {hash_address(owner), ~reinterpret_cast<uintptr_t>(key)};
  }
  [[nodiscard]] const void* key() const { return reinterpret_cast<const void*>(~inverted_key); }
  [[nodiscard]] uint32_t hash() const {
    return hash_address(reinterpret_cast<const void*>(owner_hash + inverted_key)) >> 32;
  }
  bool operator==(const AssociationName&) const = default;
};

// Whether a get must retain such a value, which it can do only under the lock.
bool needs_lock(Association::Kind kind) {
  return kind == Association::Kind::kAtomic || kind == Association::Kind::kShared;
}

// Every store here is a release and pairs with the acquiring loads, so a get sees the stores in their order.
class AssociationSlot {
 public:
  using Kind = Association::Kind;

  [[nodiscard]] AssociationName name() const {
    return {owner_hash_.load(std::memory_order_acquire), inverted_key_.load(std::memory_order_acquire)};
  }
  [[nodiscard]] bool is_unused() const { return owner_hash_.load(std::memory_order_acquire) == 0; }
  [[nodiscard]] bool has_value() const { return word_.load(std::memory_order_acquire) != nullptr; }

  // Without the lock. Null if the slot does not hold that name, and nothing if the get needs the lock.
  [[nodiscard]] std::optional<id> peek(const AssociationName& wanted) const {
    for (;;) {
      const uint32_t stamp = stamp_.load(std::memory_order_acquire);
      if (name() != wanted) return nullptr;
      widen(Window::kAssociationPeek);
      void* word = word_.load(std::memory_order_acquire);
      if (stamp_.load(std::memory_order_acquire) != stamp && !has_fault(Fault::kStampNotChecked)) continue;
      if (word != nullptr && needs_lock(kind_in(stamp))) return std::nullopt;
      return static_cast<id>(word);
    }
  }

  // The rest are called under the lock.
  [[nodiscard]] Association association() const {
    void* word = word_.load(std::memory_order_relaxed);
    if (kind() != Kind::kShared) return {static_cast<id>(word), kind()};
    auto* share = static_cast<Association::Share*>(word);
    return {share->value, Kind::kShared, share};
  }

  void fill(const AssociationName& name, const Association& association) {
    inverted_key_.store(name.inverted_key, std::memory_order_release);
    owner_hash_.store(name.owner_hash, std::memory_order_release);
    restamp(association.kind);
    store(association);
  }

  void replace(const Association& association) {
    if (association.kind != kind() && needs_lock(association.kind)) restamp(association.kind);
    store(association);
    if (association.kind != kind()) restamp(association.kind);
  }

  void remove_value() { word_.store(nullptr, std::memory_order_release); }
  void make_unused() { owner_hash_.store(0, std::memory_order_release); }

 private:
  friend class AssociationSlots;

  // A stamp is a count of changes, and then the kind.
  static constexpr uint32_t kKinds = 4;
  static Kind kind_in(uint32_t stamp) { return static_cast<Kind>(stamp % kKinds); }

  [[nodiscard]] Kind kind() const { return kind_in(stamp_.load(std::memory_order_relaxed)); }
  void restamp(Kind kind) {
    const uint32_t changes = stamp_.load(std::memory_order_relaxed) / kKinds + 1;
    stamp_.store(changes * kKinds + static_cast<uint32_t>(kind), std::memory_order_release);
  }
  void store(const Association& association) {
    word_.store(association.kind == Kind::kShared ? static_cast<void*>(association.share) : association.value,
                std::memory_order_release);
  }

  std::atomic<uint64_t> owner_hash_;
  std::atomic<uintptr_t> inverted_key_;
  std::atomic<void*> word_;  // the value, or its share
  std::atomic<uint32_t> stamp_;

  // Writers find an owner's entries on a list, which it shares with the owners that hash as it does. These
  // are numbers of slots, from 1. The first begins a list, and has nothing to do with this slot's entry.
  uint32_t first_;
  uint32_t next_;
  uint32_t previous_;
};

// A block in which the slots follow this. It is from malloc, because the pool never returns its memory.
class AssociationSlots {
 public:
  static AssociationSlots* allocate(uint32_t capacity) {
    auto* slots = static_cast<AssociationSlots*>(std::calloc(1, bytes_for(capacity)));
    if (slots == nullptr) fatal("out of memory");
    slots->mask_ = capacity - 1;
    return slots;
  }
  void retire_from(const void* stripe) { retire({this, bytes_for(capacity()), stripe, destroy}); }

  // Frees the blocks whose grace periods have ended.
  static void free_expired() {
    const IgnoredAccesses ignored;
    // Pairs with destroy().
    for (AssociationSlots* slots = expired_.exchange(nullptr, std::memory_order_acquire); slots != nullptr;)
      std::free(std::exchange(slots, slots->next_expired_));
  }

  [[nodiscard]] uint32_t capacity() const { return mask_ + 1; }
  AssociationSlot& at(uint32_t index) { return reinterpret_cast<AssociationSlot*>(this + 1)[index & mask_]; }

  // The rest are called under the lock.
  AssociationSlot* find(const AssociationName& name) {
    for (uint32_t index = name.hash(); !at(index).is_unused(); ++index) {
      if (at(index).name() == name && at(index).has_value()) return &at(index);
    }
    return nullptr;
  }

  // The name must be absent. Returns whether it took an unused slot.
  bool add(const AssociationName& name, const Association& association) {
    uint32_t index = name.hash();
    while (at(index).has_value()) ++index;
    AssociationSlot& slot = at(index);
    const bool was_unused = slot.is_unused();
    slot.fill(name, association);
    slot.previous_ = 0;
    slot.next_ = std::exchange(list_of(name.owner_hash), number_of(slot));
    if (slot.next_ != 0) numbered(slot.next_).previous_ = number_of(slot);
    return was_unused;
  }

  // Returns how many slots became unused.
  uint32_t remove(AssociationSlot& slot) {
    (slot.previous_ != 0 ? numbered(slot.previous_).next_ : list_of(slot.name().owner_hash)) = slot.next_;
    if (slot.next_ != 0) numbered(slot.next_).previous_ = slot.previous_;
    slot.remove_value();
    uint32_t index = number_of(slot) - 1;
    if (!at(index + 1).is_unused()) return 0;
    uint32_t freed = 0;
    for (; !at(index).is_unused() && !at(index).has_value(); --index, ++freed) at(index).make_unused();
    return freed;
  }

  // `visit` may remove the slot that it is given.
  template <typename Visit>
  void for_each_of(uint64_t owner_hash, Visit visit) {
    for (uint32_t number = list_of(owner_hash); number != 0;) {
      AssociationSlot& slot = numbered(number);
      number = slot.next_;
      if (slot.name().owner_hash == owner_hash) visit(slot);
    }
  }

 private:
  static size_t bytes_for(size_t capacity) {
    return sizeof(AssociationSlots) + capacity * sizeof(AssociationSlot);
  }

  // A send may call this, and must not call free(). So the block waits for a writer.
  static void destroy(void* block, size_t bytes, const void* /*stripe*/) {
    if (has_checker()) {  // a leak checker would take the old values for references
      const IgnoredAccesses ignored;
      std::memset(block, 0, bytes);
    }
    auto* slots = static_cast<AssociationSlots*>(block);
    slots->next_expired_ = expired_.load(std::memory_order_relaxed);
    while (!expired_.compare_exchange_weak(slots->next_expired_, slots, std::memory_order_release)) continue;
  }

  // Not the top bits of the hash, which chose the stripe.
  uint32_t& list_of(uint64_t owner_hash) { return at(owner_hash >> 28).first_; }
  uint32_t number_of(const AssociationSlot& slot) { return &slot - &at(0) + 1; }
  AssociationSlot& numbered(uint32_t number) { return at(number - 1); }

  static constinit inline std::atomic<AssociationSlots*> expired_{nullptr};

  AssociationSlots* next_expired_;
  uint32_t mask_;
};

class alignas(kCacheLine) AssociationStripe {
 public:
  // As AssociationSlot::peek().
  [[nodiscard]] std::optional<id> peek(const AssociationName& name) const {
    if (all_need_lock_.load(std::memory_order_relaxed)) return std::nullopt;
    const ReadSection section;
    AssociationSlots* slots = slots_.load(std::memory_order_acquire);
    if (slots == nullptr) return nullptr;
    for (uint32_t index = name.hash(); !slots->at(index).is_unused(); ++index) {
      if (const std::optional<id> found = slots->at(index).peek(name); !found || *found != nullptr)
        return found;
    }
    return nullptr;
  }

  // The rest are called under the lock.
  [[nodiscard]] bool empty() const { return size_ == 0; }

  AssociationSlot* find(const AssociationName& name) { return empty() ? nullptr : slots()->find(name); }

  // These two return whether they have retired the slots.
  [[nodiscard]] bool add(const AssociationName& name, const Association& association) {
    const uint32_t before = capacity();
    const bool is_full = used_ >= before / 4 * 3;
    // While a stopped reader holds up freeing, each table is larger than the last, so that few are retired.
    if (is_full) rebuild(has_room_to_retire() ? size_ * 2 : before * 2);
    used_ += slots()->add(name, association);
    recount(1, needs_lock(association.kind));
    return is_full && before != 0;
  }

  [[nodiscard]] bool shrink_if_sparse() {
    if (size_ >= capacity() / 8 || capacity() <= kLeastCapacity || !has_room_to_retire()) return false;
    rebuild(size_ * 2);
    return true;
  }

  Association replace(AssociationSlot& slot, const Association& association) {
    const Association old = slot.association();
    slot.replace(association);
    if (const int more = needs_lock(association.kind) - needs_lock(old.kind); more != 0) recount(0, more);
    return old;
  }

  Association remove(AssociationSlot& slot) {
    const Association old = slot.association();
    used_ -= slots()->remove(slot);
    recount(-1, -needs_lock(old.kind));
    return old;
  }

  void move_all(uint64_t owner_hash, Associations& to) {
    if (empty()) return;
    slots()->for_each_of(owner_hash, [&](AssociationSlot& slot) {
      const void* key = slot.name().key();
      to[key] = remove(slot);
    });
  }

 private:
  static constexpr uint32_t kLeastCapacity = 8;

  [[nodiscard]] AssociationSlots* slots() const { return slots_.load(std::memory_order_relaxed); }
  [[nodiscard]] uint32_t capacity() const { return slots() != nullptr ? slots()->capacity() : 0; }

  void recount(int more, int more_needing_lock) {
    size_ += more;
    needing_lock_ += more_needing_lock;
    all_need_lock_.store(size_ != 0 && needing_lock_ == size_, std::memory_order_relaxed);
  }

  __attribute__((noinline)) void rebuild(uint32_t least_capacity) {
    AssociationSlots* old = slots();
    auto* fresh = AssociationSlots::allocate(std::max(std::bit_ceil(least_capacity), kLeastCapacity));
    for (uint32_t index = 0; index < capacity(); ++index) {
      if (const AssociationSlot& slot = old->at(index); slot.has_value())
        fresh->add(slot.name(), slot.association());
    }
    used_ = size_;
    // Pairs with the load in peek(): the slots are filled before they are visible.
    slots_.store(fresh, std::memory_order_release);
    if (old != nullptr) old->retire_from(this);
  }

  std::atomic<AssociationSlots*> slots_{nullptr};
  // A hint, which spares the get of an atomic value a search without the lock.
  std::atomic<bool> all_need_lock_{false};
  uint32_t size_ = 0;
  uint32_t needing_lock_ = 0;
  uint32_t used_ = 0;  // slots that hold a value, or that a search must go on past
};

class StripedTable {
 public:
  static Association lend(id owner, const void* key) {
    if (const std::optional<id> value = stripe_for(owner).peek(AssociationName::of(owner, key)))
      return {*value};
    return lend_under_lock(owner, key);
  }

  static Association exchange(id owner, const void* key, const Association& association) {
    const auto name = AssociationName::of(owner, key);
    AssociationStripe& stripe = stripe_for(owner);
    Reclaimer reclaimer;
    Guard guard{lock_for(Rank::kAssociations, owner)};
    AssociationSlot* slot = stripe.find(name);
    if (slot == nullptr) {
      reclaimer.is_needed = association.value != nullptr && stripe.add(name, association);
      return {};
    }
    if (association.value != nullptr) return stripe.replace(*slot, association);
    const Association old = stripe.remove(*slot);
    reclaimer.is_needed = stripe.shrink_if_sparse();
    return old;
  }

  static Associations take_all(id owner) {
    Associations all;
    Reclaimer reclaimer;
    Guard guard{lock_for(Rank::kAssociations, owner)};
    stripe_for(owner).move_all(hash_address(owner), all);
    reclaimer.is_needed = stripe_for(owner).shrink_if_sparse();
    return all;
  }

  static bool empty() {
    for (size_t index = 0; index < stripes_.size(); ++index) {
      Guard guard{lock_of(Rank::kAssociations, index)};
      if (!stripes_[index].empty()) return false;
    }
    return true;
  }

 private:
  // Declared before a Guard, so that it acts after the unlock. Under a leak checker it does not wait for a
  // batch, since retired slots would hide the leak of a value that they once held.
  struct Reclaimer {
    bool is_needed = false;
    ~Reclaimer() {
      if (!is_needed) [[likely]]
        return;
      has_checker() ? reclaim() : reclaim_if_due();
      AssociationSlots::free_expired();
    }
  };

  static AssociationStripe& stripe_for(id owner) { return stripes_[stripe_of(Rank::kAssociations, owner)]; }

  __attribute__((noinline)) static Association lend_under_lock(id owner, const void* key) {
    Guard guard{lock_for(Rank::kAssociations, owner)};
    const AssociationSlot* slot = stripe_for(owner).find(AssociationName::of(owner, key));
    return slot != nullptr ? slot->association().lend() : Association{};
  }

  static constinit inline std::array<AssociationStripe, stripe_count(Rank::kAssociations)> stripes_;
};

}  // namespace

const AssociationTable striped_associations{
    "striped",
    "many tables, chosen by the owner's address; a nonatomic get takes no lock",
    StripedTable::lend,
    StripedTable::exchange,
    StripedTable::take_all,
    StripedTable::empty};

}  // namespace impel
