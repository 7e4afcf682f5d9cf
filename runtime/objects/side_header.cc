#include "objects/side_header.h"

#include <memory>

#include "base/immortal.h"
#include "base/pointer_map.h"
#include "objects/counts.h"

namespace impel {
namespace {

using SideHeaders = StripedMap<Rank::kSideHeaders, std::unique_ptr<Header>>;
constinit Immortal<SideHeaders> side_headers;

// Most programs never make one, and they take no lock here.
constinit std::atomic<bool> any_side_headers{false};

constinit Header spare_header{0, kSaturated};

}  // namespace

void add_side_header(id object) {
  any_side_headers.store(true, std::memory_order_relaxed);
  Guard guard{SideHeaders::lock(object)};
  side_headers->of(object)[object] = std::make_unique<Header>();
}

bool remove_side_header(id object) {
  if (!any_side_headers.load(std::memory_order_relaxed)) return false;
  Guard guard{SideHeaders::lock(object)};
  return side_headers->of(object).take(object) != nullptr;
}

Header* side_header(id object) {
  if (!any_side_headers.load(std::memory_order_relaxed)) return nullptr;
  Guard guard{SideHeaders::lock(object)};
  const std::unique_ptr<Header>* found = side_headers->of(object).find(object);
  return found != nullptr ? found->get() : nullptr;
}

Header* find_header(id object) {
  Header* header = side_header(object);
  return header != nullptr ? header : header_in_front(object);
}

Header* find_header_or_spare(id object) {
  Header* header = find_header(object);
  return header != nullptr ? header : &spare_header;
}

}  // namespace impel
