#include "gcc/definitions.h"

#include <algorithm>
#include <cstring>

#include "base/pool.h"
#include "classes/class_table.h"
#include "classes/setup.h"
#include "classes/storage.h"
#include "introspection/protocols.h"
#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"
#include "selectors/selectors.h"

namespace impel::gcc {
namespace {

// A protocol arrives with a small version number for its isa.
constexpr uintptr_t kMostProtocolVersion = 16;

// Writers hold the kSelectors lock.
constinit ReadMostlyTable<SEL> first_untyped;

SEL find_first_untyped(const objc_selector& name) {
  return first_untyped.find(name.hash, [&name](SEL each) { return each->key == name.key; });
}

SEL offer_as_first_untyped(SEL record) {
  Guard guard{lock_of(Rank::kSelectors)};
  if (SEL first = find_first_untyped(*record)) return first;
  first_untyped.insert(record->hash, record);
  return record;
}

impel::MethodList* decode_methods(MethodList* emitted, Class owner) IMPEL_REQUIRES(classes_lock()) {
  if (emitted == nullptr || emitted->count == 0) return nullptr;
  auto* list = own_list<impel::MethodList>(owner, emitted->count);
  list->count = emitted->count;
  list->version = sizeof(objc_method);
  for (auto to = list->items().begin(); const Method& from : emitted->items()) {
    to->imp.store(from.imp, std::memory_order_relaxed);
    to++->selector = load_selector(from.name, from.types);
  }
  return list;
}

impel::IvarList* decode_ivars(const ClassDefinition& definition, Class owner) IMPEL_REQUIRES(classes_lock()) {
  if (definition.ivars == nullptr || definition.ivars->count == 0) return nullptr;
  auto* list = own_list<impel::IvarList>(owner, definition.ivars->count);
  *list = {definition.ivars->count, sizeof(objc_ivar)};
  // No size is recorded, so an ivar is taken to reach the next one, or the end of the instance.
  long end = definition.instance_size;
  for (size_t i = list->count; i-- > 0;) {
    Ivar& ivar = definition.ivars->items()[i];
    list->items()[i] = {ivar.name, ivar.type, &ivar.offset, static_cast<uint32_t>(end - ivar.offset), 0};
    end = ivar.offset;
  }
  return list;
}

}  // namespace

Class decode_class(const ClassDefinition& definition, Class superclass) {
  auto* cls = static_cast<Class>(pool_allocate(2 * sizeof(objc_class), nullptr));
  Class meta = cls->isa = cls + 1;
  cls->superclass.store(superclass, std::memory_order_relaxed);
  cls->name = meta->name = definition.name;
  cls->version = static_cast<int32_t>(definition.version);
  cls->instance_size = definition.instance_size;
  cls->set(kFixedLayout);
  cls->ivars = decode_ivars(definition, cls);
  cls->methods.store(decode_methods(definition.methods, cls), std::memory_order_relaxed);
  meta->methods.store(decode_methods(definition.metaclass->methods, cls), std::memory_order_relaxed);
  cls->protocols = definition.protocols;
  meta->protocols = definition.metaclass->protocols;
  link_pair(cls);
  return cls;
}

objc_category decode_category(const Category& category, Class cls) {
  return {.name = category.name,
          .class_name = category.class_name,
          .instance_methods = decode_methods(category.instance_methods, cls),
          .class_methods = decode_methods(category.class_methods, cls),
          .protocols = category.protocols};
}

void load_protocol(Protocol* protocol) {
  if (reinterpret_cast<uintptr_t>(protocol->isa) > kMostProtocolVersion) return;
  protocol->isa = class_named("Protocol");
  load_protocols_in(protocol->adopted);
  for (const bool instance : {true, false}) {
    ProtocolMethodList* list = protocol->methods_of(true, instance);
    if (list == nullptr) continue;
    for (objc_method_description& method : list->items())
      method.name = load_selector(reinterpret_cast<const char*>(method.name), method.types);
  }
  impel::load_protocol(protocol);
}

void load_protocols_in(ProtocolList* list) {
  if (list == nullptr) return;
  for (Protocol* protocol : list->items()) load_protocol(protocol);
}

void load_selector_table(objc_selector* table) {
  if (table == nullptr) return;
  size_t count = 0;
  while (table[count].hash != 0 || table[count].key != 0) ++count;  // the two halves of the name's address
  const std::span records{table, count};
  load_selectors(records);
  for (objc_selector& record : records) {
    if (record.types == nullptr) offer_as_first_untyped(&record);
  }
}

SEL first_untyped_selector(const char* name, bool add) {
  SEL registered = register_selector(name);
  if (const ReadSection section; SEL first = find_first_untyped(*registered)) return first;
  return add ? offer_as_first_untyped(registered) : nullptr;
}

}  // namespace impel::gcc
