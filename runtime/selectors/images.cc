#include "selectors/images.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <memory>

#include "base/locks.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

struct Range {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;

  [[nodiscard]] bool contains(const void* address) const {
    return start <= reinterpret_cast<uintptr_t>(address) && reinterpret_cast<uintptr_t>(address) < end;
  }
};

struct ImageSelectors {
  Range records;
  ImageSelectors* next = nullptr;
  Range mapped;
  const char* path = nullptr;
  std::span<objc_selector> selectors;
  std::atomic<const std::vector<SEL>*> untyped_by_key{nullptr};  // sorted when first needed
};

// A program has a handful of Objective-C images, so a list serves.
constinit std::atomic<ImageSelectors*> images{nullptr};

int find_mapping(dl_phdr_info* info, size_t /*size*/, void* wanted) {
  Range mapped;
  for (const ElfW(Phdr) & segment : std::span{info->dlpi_phdr, info->dlpi_phnum}) {
    if (segment.p_type != PT_LOAD) continue;
    mapped.start = std::min<uintptr_t>(mapped.start, info->dlpi_addr + segment.p_vaddr);
    mapped.end = std::max<uintptr_t>(mapped.end, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  auto* image = static_cast<ImageSelectors*>(wanted);
  if (!mapped.contains(image->selectors.data())) return 0;
  image->mapped = mapped;
  image->path = info->dlpi_name;
  return 1;
}

const std::vector<SEL>& untyped_by_key(ImageSelectors& image) {
  const std::vector<SEL>* published = image.untyped_by_key.load(std::memory_order_acquire);
  if (published != nullptr) return *published;
  auto sorted = std::make_unique<std::vector<SEL>>();
  for (objc_selector& record : image.selectors) {
    if (record.types == nullptr) sorted->push_back(&record);
  }
  std::ranges::sort(*sorted, {}, &objc_selector::key);
  return image.untyped_by_key.compare_exchange_strong(published, sorted.get()) ? *sorted.release()
                                                                               : *published;
}

}  // namespace

void add_image(std::span<objc_selector> selectors) {
  const auto start = reinterpret_cast<uintptr_t>(selectors.data());
  auto* image =
      new ImageSelectors{.records = {start, start + selectors.size_bytes()}, .selectors = selectors};
  dl_iterate_phdr(find_mapping, image);
  // Classes, methods and names are used in place, so dlclose must leave them.
  if (image->path != nullptr && *image->path != '\0') dlopen(image->path, RTLD_LAZY | RTLD_NOLOAD);
  image->next = images.load();
  while (!images.compare_exchange_weak(image->next, image)) {
  }
}

bool is_selector(const void* address) {
  if (reinterpret_cast<uintptr_t>(address) % alignof(objc_selector) != 0) return false;
  if (selector_records.contains(address)) return true;
  for (ImageSelectors* image = images.load(std::memory_order_acquire); image != nullptr;
       image = image->next) {
    if (image->records.contains(address)) return true;
  }
  return false;
}

SEL selector_as_written_in(const void* code, SEL selector) {
  for (ImageSelectors* image = images.load(std::memory_order_acquire); image != nullptr;
       image = image->next) {
    if (!image->mapped.contains(code)) continue;
    const std::vector<SEL>& written = untyped_by_key(*image);
    const auto found = std::ranges::lower_bound(written, selector->key, {}, &objc_selector::key);
    if (found != written.end() && (*found)->key == selector->key) return *found;
  }
  return selector;
}

}  // namespace impel
