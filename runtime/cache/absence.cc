#include "cache/absence.h"

#include "base/locks.h"
#include "base/pool.h"
#include "rcu/read_mostly_table.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// Writers hold the kSelectors lock.
constinit ReadMostlyTable<Method> absences;

Method find_absence(const objc_selector& selector) {
  return absences.find(selector.hash, [&](Method each) { return each->key == selector.key; });
}

}  // namespace

Method absence_of(const objc_selector& selector, const ReadSection& /*section*/) {
  if (Method absence = find_absence(selector)) return absence;
  Lock& lock = lock_of(Rank::kSelectors);
  if (!lock.try_lock()) return nullptr;
  Method absence = find_absence(selector);
  if (absence == nullptr) {
    absence = new (pool_allocate(sizeof(objc_method), &absences)) objc_method{};
    absence->selector = untyped_selector(selector.key);
    absence->prepare();
    absence->key.mark_as_absence();
    absences.insert(selector.hash, absence);
  }
  lock.unlock();
  return absence;
}

}  // namespace impel
