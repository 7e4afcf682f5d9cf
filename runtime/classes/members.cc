#include "classes/members.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "classes/protocol.h"
#include "classes/storage.h"
#include "classes/version.h"
#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// A class with no more members of one kind than this has no index for them.
constexpr size_t kMostUnindexed = 16;

bool is_named(const auto* member, const char* name) {
  return member->name == name || std::strcmp(member->name, name) == 0;
}

template <typename List, typename Member>
struct ChainIndex {
  std::atomic<List*> first_covered{nullptr};
  ReadMostlyTable<Member*> by_name;

  [[nodiscard]] Member* find(const char* name) const {
    return by_name.find(hash_name(name), [name](Member* member) { return is_named(member, name); });
  }
};

struct MemberIndex {
  Class cls;
  ReadMostlyTable<uint32_t> ivars;  // each ivar's position plus one, since the list moves as it grows
  ChainIndex<PropertyList, objc_property> properties;
  ChainIndex<ProtocolList, Protocol> protocols;  // with all that they adopt
};

// Few classes have an index, and a class has no spare word in which to keep it.
constinit ReadMostlyTable<MemberIndex*> member_indexes;

uint32_t hash_class(Class cls) { return hash_address(cls) >> 32; }

MemberIndex* index_if_any(Class cls) {
  return member_indexes.find(hash_class(cls), [cls](MemberIndex* index) { return index->cls == cls; });
}

MemberIndex& index_for(Class cls) IMPEL_REQUIRES(classes_lock()) {
  if (MemberIndex* index = index_if_any(cls)) return *index;
  auto* index = pool_new<MemberIndex>(cls, cls);
  member_indexes.insert(hash_class(cls), index);
  return *index;
}

// The lists of the category that was attached last, and the version at which they appear.
constinit std::array<std::atomic<const void*>, 3> staged_lists{};
constinit std::atomic<uint64_t> staged_version{0};

template <typename List>
List* first_visible(List*& first) {
  List* list = std::atomic_ref{first}.load(std::memory_order_acquire);
  happens_after_class_changes();
  // The version is read before the lists. If it is a later category's, then so are they.
  if (list == nullptr || staged_version.load(std::memory_order_acquire) <= published_version()) return list;
  const bool staged = std::ranges::any_of(staged_lists, [list](const auto& each) { return each == list; });
  return staged ? list->next : list;
}

template <typename List>
void link_in_front(List*& first, List* list) {
  if (list == nullptr || list->count == 0) return;
  list->next = first;
  // Pairs with the load in first_visible().
  std::atomic_ref{first}.store(list, std::memory_order_release);
}

objc_property* match(objc_property& property, const char* name) {
  return is_named(&property, name) ? &property : nullptr;
}

Protocol* match(Protocol* protocol, const char* name) {
  return search_adopted(protocol, [name](Protocol* each) { return is_named(each, name) ? each : nullptr; });
}

template <typename List, typename Member>
Member* find_in_chain(Class cls, List*& first, ChainIndex<List, Member> MemberIndex::* kind,
                      const char* name) {
  if (std::atomic_ref{first}.load(std::memory_order_relaxed) == nullptr) return nullptr;
  const ReadSection section;
  const MemberIndex* index = index_if_any(cls);
  // This is read before the chain, so that the walk is sure to come to it.
  List* covered = index != nullptr ? (index->*kind).first_covered.load(std::memory_order_acquire) : nullptr;
  for (List* list = first_visible(first); list != covered; list = list->next) {
    for (auto& item : list->items()) {
      if (Member* member = match(item, name)) return member;
    }
  }
  return covered != nullptr ? (index->*kind).find(name) : nullptr;
}

// A category's property hides an older one of its name.
void put(ChainIndex<PropertyList, objc_property>& index, objc_property& property) {
  if (objc_property* older = index.find(property.name)) {
    index.by_name.replace(hash_name(property.name), older, &property);
  } else {
    index.by_name.insert(hash_name(property.name), &property);
  }
}

void put(ChainIndex<ProtocolList, Protocol>& index, Protocol* protocol) {
  std::vector<Protocol*> pending{protocol};
  while (!pending.empty()) {
    protocol = pending.back();
    pending.pop_back();
    if (index.find(protocol->name) != nullptr) continue;
    index.by_name.insert(hash_name(protocol->name), protocol);
    if (protocol->adopted != nullptr)
      std::ranges::copy(protocol->adopted->items(), std::back_inserter(pending));
  }
}

// Links a list of one item, and brings the index up to date if the chain is long.
template <typename List, typename Member>
void add_to_chain(Class cls, List*& first, ChainIndex<List, Member> MemberIndex::* kind, List* added)
    IMPEL_REQUIRES(classes_lock()) {
  link_in_front(first, added);
  const MemberIndex* present = index_if_any(cls);
  List* covered =
      present != nullptr ? (present->*kind).first_covered.load(std::memory_order_relaxed) : nullptr;
  std::vector<List*> lists;
  size_t items = 0;
  for (List* list = added; list != covered; list = list->next) {
    lists.push_back(list);
    items += list->count;
  }
  if (covered == nullptr && items <= kMostUnindexed) return;

  ChainIndex<List, Member>& index = index_for(cls).*kind;
  // Oldest first, so that what a search of the lists would find is put last.
  for (auto list = lists.rbegin(); list != lists.rend(); ++list) {
    for (size_t i = (*list)->count; i-- > 0;) put(index, (*list)->items()[i]);
  }
  // Pairs with the load in find_in_chain().
  index.first_covered.store(added, std::memory_order_release);
}

}  // namespace

PropertyList* properties_of(Class cls) { return first_visible(cls->properties); }

ProtocolList* protocols_of(Class cls) { return first_visible(cls->protocols); }

Ivar find_own_ivar(Class cls, const char* name) {
  const std::span<objc_ivar> ivars = ivars_of(cls);
  if (ivars.size() > kMostUnindexed && cls->has(kAllocated)) {
    const ReadSection section;
    const uint32_t found = index_if_any(cls)->ivars.find(
        hash_name(name), [&](uint32_t number) { return is_named(&ivars[number - 1], name); });
    return found != 0 ? &ivars[found - 1] : nullptr;
  }
  const auto found = std::ranges::find_if(ivars, [name](objc_ivar& ivar) { return is_named(&ivar, name); });
  return found != ivars.end() ? &*found : nullptr;
}

objc_property_t find_own_property(Class cls, const char* name) {
  return find_in_chain(cls, cls->properties, &MemberIndex::properties, name);
}

bool adopts_protocol(Class cls, const char* name) {
  // Usually there are a few protocols, and the caller has one of those very records. The lists last as long
  // as the class, so this look needs no read section.
  size_t lists_left = kMostUnindexed;
  for (ProtocolList* list = protocols_of(cls); list != nullptr && lists_left-- > 0; list = list->next) {
    if (std::ranges::any_of(list->items(), [name](Protocol* each) { return each->name == name; }))
      return true;
  }
  return find_in_chain(cls, cls->protocols, &MemberIndex::protocols, name) != nullptr;
}

void add_ivar(Class cls, const objc_ivar& ivar) {
  // The list doubles when it is full. The old one is kept, since a caller may hold an Ivar from it.
  if (const std::span<objc_ivar> old = ivars_of(cls); old.empty() || std::has_single_bit(old.size())) {
    cls->ivars = own_list<IvarList>(cls, std::max<size_t>(1, 2 * old.size()));
    *cls->ivars = {static_cast<int32_t>(old.size()), sizeof(objc_ivar)};
    std::ranges::copy(old, cls->ivars->items().begin());
  }
  const uint32_t count = ++cls->ivars->count;
  cls->ivars->items().back() = {own_text(cls, ivar.name), own_text(cls, ivar.type),
                                new (own(cls, sizeof(int32_t))) int32_t{*ivar.offset}, ivar.size, ivar.flags};
  if (count <= kMostUnindexed) return;
  for (uint32_t number = count == kMostUnindexed + 1 ? 1 : count; number <= count; ++number)
    index_for(cls).ivars.insert(hash_name(ivars_of(cls)[number - 1].name), number);
}

void add_property(Class cls, const objc_property& property) {
  auto* list = own_list<PropertyList>(cls, 1);
  *list = {.count = 1, .item_size = sizeof(objc_property)};
  list->items().front() = property;
  add_to_chain(cls, cls->properties, &MemberIndex::properties, list);
}

void add_protocol(Class cls, Protocol* protocol) {
  auto* list = own_list<ProtocolList>(cls, 1);
  list->count = 1;
  list->items().front() = protocol;
  add_to_chain(cls, cls->protocols, &MemberIndex::protocols, list);
}

void stage_members(Class cls, const objc_category& category) {
  staged_lists[0] = category.protocols;
  staged_lists[1] = category.properties;
  staged_lists[2] = category.class_properties;
  staged_version.store(next_version(), std::memory_order_release);
  link_in_front(cls->protocols, category.protocols);
  link_in_front(cls->properties, category.properties);
  link_in_front(cls->isa->properties, category.class_properties);
}

void retire_member_index(Class cls) {
  MemberIndex* index = index_if_any(cls);
  if (index == nullptr) return;
  member_indexes.erase(hash_class(cls), index);
  retire({index, sizeof *index, cls, [](void* address, size_t bytes, const void* owner) {
            auto* retired = static_cast<MemberIndex*>(address);
            retired->ivars.free();
            retired->properties.by_name.free();
            retired->protocols.by_name.free();
            pool_free(retired, bytes, owner);
          }});
}

}  // namespace impel
