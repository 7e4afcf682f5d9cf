#include "selectors/images.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "base/locks.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

struct ImageSelectors : LoadedImage {
  AddressRange records;
  ImageSelectors* next = nullptr;
  std::span<objc_selector> selectors;
  std::atomic<const PoolVector<SEL>*> untyped_by_key{nullptr};  // sorted when first needed
};

// Newest first. A program has a handful of Objective-C images, so a list serves.
constinit std::atomic<ImageSelectors*> images{nullptr};

// The dynamic linker does not know the program's own path.
const char* program_path() {
  const char* path = realpath("/proc/self/exe", nullptr);
  return path != nullptr ? path : program_invocation_name;
}

void describe_image(const void* inside, LoadedImage& image) {
  std::pair search{inside, &image};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* context) {
        const auto [address, found] = *static_cast<decltype(search)*>(context);
        AddressRange mapped;
        uintptr_t first_writable = UINTPTR_MAX;
        for (const ElfW(Phdr) & segment : std::span{info->dlpi_phdr, info->dlpi_phnum}) {
          if (segment.p_type != PT_LOAD) continue;
          mapped.start = std::min<uintptr_t>(mapped.start, info->dlpi_addr + segment.p_vaddr);
          mapped.end = std::max<uintptr_t>(mapped.end, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
          if ((segment.p_flags & PF_W) != 0)
            first_writable = std::min<uintptr_t>(first_writable, info->dlpi_addr + segment.p_vaddr);
        }
        if (!mapped.contains(address)) return 0;
        *found = {mapped, {mapped.start, std::min(first_writable, mapped.end)}, info->dlpi_name};
        return 1;
      },
      &search);
  // This handle is never closed: classes, methods and names are used in place, so dlclose must leave them.
  const bool is_program = *image.path == '\0';
  image.handle = dlopen(is_program ? nullptr : image.path, RTLD_LAZY | RTLD_NOLOAD);
  if (is_program) image.path = program_path();
}

// A send may come here.
const PoolVector<SEL>& untyped_by_key(ImageSelectors& image) {
  const PoolVector<SEL>* published = image.untyped_by_key.load(std::memory_order_acquire);
  if (published != nullptr) return *published;
  const IgnoredAccesses ignored;
  auto* sorted = pool_new<PoolVector<SEL>>(&image);
  sorted->reserve(std::ranges::count(image.selectors, nullptr, &objc_selector::types));
  for (objc_selector& record : image.selectors) {
    if (record.types == nullptr) sorted->push_back(&record);
  }
  std::ranges::sort(*sorted, {}, &objc_selector::key);
  if (image.untyped_by_key.compare_exchange_strong(published, sorted)) return *sorted;
  std::destroy_at(sorted);
  pool_free(sorted, sizeof *sorted, &image);
  return *published;
}

}  // namespace

const LoadedImage& add_image(const void* inside, std::span<objc_selector> selectors) {
  const auto start = reinterpret_cast<uintptr_t>(selectors.data());
  auto* image = new ImageSelectors{{}, {start, start + selectors.size_bytes()}, images.load(), selectors};
  describe_image(inside, *image);
  happens_before(&images);
  while (!images.compare_exchange_weak(image->next, image)) {
  }
  return *image;
}

std::vector<const LoadedImage*> loaded_images() {
  ensure_started();
  std::vector<const LoadedImage*> all;
  for (ImageSelectors* image = images.load(std::memory_order_acquire); image != nullptr; image = image->next)
    all.push_back(image);
  happens_after(&images);
  std::ranges::reverse(all);
  return all;
}

const LoadedImage* image_containing(const void* address) {
  ensure_started();
  ImageSelectors* image = images.load(std::memory_order_acquire);
  happens_after(&images);
  while (image != nullptr && !image->mapped.contains(address)) image = image->next;
  return image;
}

bool is_selector(const void* address) {
  if (reinterpret_cast<uintptr_t>(address) % alignof(objc_selector) != 0) return false;
  if (is_in_registry(address)) return true;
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
    const PoolVector<SEL>& written = untyped_by_key(*image);
    const auto found = std::ranges::lower_bound(written, selector->key, {}, &objc_selector::key);
    if (found != written.end() && (*found)->key == selector->key) return *found;
  }
  return selector;
}

}  // namespace impel
