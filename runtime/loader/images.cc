#include "loader/images.h"

#include <dlfcn.h>
#include <objc/blocks_private.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "base/copy_list.h"
#include "base/immortal.h"
#include "classes/class_table.h"
#include "classes/hierarchy.h"
#include "classes/hooks.h"
#include "rcu/epoch.h"

using namespace impel;

namespace {

constinit Immortal<std::vector<objc_func_loadImage>> load_functions IMPEL_GUARDED_BY(classes_lock());
constinit Immortal<std::vector<const LoadedImage*>> announced_images IMPEL_GUARDED_BY(classes_lock());

void tell_of_image(objc_func_loadImage function, const LoadedImage& image) {
  function(reinterpret_cast<const mach_header*>(image.mapped.start));
}

// Null for a class that was made at run time. The name is used because the linker may copy the class itself
// into the program.
const LoadedImage* image_of(Class cls) {
  return cls->has(kAllocated) ? nullptr : image_containing(cls->name);
}

BOOL find_image_name(Class cls, const char** name) {
  const LoadedImage* image = image_of(cls);
  *name = image != nullptr ? image->path : nullptr;
  return image != nullptr;
}

constinit std::atomic<objc_hook_getImageName> image_name_hook{find_image_name};

// Takes a handle from dlopen(), or any address in the image.
const LoadedImage* image_for(const void* handle_or_address) {
  for (const LoadedImage* image : loaded_images()) {
    if (image->handle == handle_or_address) return image;
  }
  return image_containing(handle_or_address);
}

// By any path to its file, or by what dladdr() calls it. For the program, that is however it was typed.
const LoadedImage* image_named(const char* path) {
  const std::vector<const LoadedImage*> all = loaded_images();
  for (const LoadedImage* image : all) {
    Dl_info place{};
    dladdr(reinterpret_cast<const void*>(image->mapped.start), &place);
    if (std::strcmp(image->path, path) == 0 ||
        (place.dli_fname != nullptr && std::strcmp(place.dli_fname, path) == 0))
      return image;
  }
  struct stat wanted{}, each{};
  if (stat(path, &wanted) != 0) return nullptr;
  for (const LoadedImage* image : all) {
    if (stat(image->path, &each) == 0 && each.st_dev == wanted.st_dev && each.st_ino == wanted.st_ino)
      return image;
  }
  return nullptr;
}

}  // namespace

void impel::announce_image(const LoadedImage& image) {
  std::vector<objc_func_loadImage> functions;
  {
    Guard guard{classes_lock()};
    announced_images->push_back(&image);
    functions = *load_functions;
  }
  for (const objc_func_loadImage function : functions) tell_of_image(function, image);
}

void objc_addLoadImageFunc(objc_func_loadImage function) {
  if (function == nullptr) return;
  std::vector<const LoadedImage*> present;
  {
    Guard guard{classes_lock()};
    load_functions->push_back(function);
    present = *announced_images;
  }
  // The runtime's own library has classes, but does not go through the loader.
  const LoadedImage* own = loaded_images().front();
  if (std::ranges::find(present, own) == present.end()) tell_of_image(function, *own);
  for (const LoadedImage* image : present) tell_of_image(function, *image);
}

const char* class_getImageName(Class cls) {
  const char* name = nullptr;
  return cls != nullptr && image_name_hook.load(std::memory_order_acquire)(cls, &name) != NO ? name : nullptr;
}

void objc_setHook_getImageName(objc_hook_getImageName hook, objc_hook_getImageName* previous) {
  install_hook(image_name_hook, hook, previous);
}

const char** objc_copyImageNames(unsigned* count) {
  std::vector<const char*> names;
  for (const LoadedImage* image : loaded_images()) names.push_back(image->path);
  return copy_list(names, count);
}

const char** objc_copyClassNamesForImage(const char* path, unsigned* count) {
  std::vector<const char*> names;
  if (const LoadedImage* image = path != nullptr ? image_named(path) : nullptr) {
    const ReadSection section;
    for (Class cls : registered_classes()) {
      if (image_of(cls) == image) names.push_back(cls->name);
    }
  }
  return copy_list(names, count);
}

// The header declares the last parameter as a block, which this file is not compiled to know.
IMPEL_API void objc_enumerateClasses(const void* image, const char* prefix, Protocol* protocol,
                                     Class superclass, Block_layout* block) {
  if (block == nullptr) return;
  const LoadedImage* wanted = nullptr;
  if (image != OBJC_DYNAMIC_CLASSES) {
    wanted = image_for(image != nullptr ? image : __builtin_return_address(0));
    if (wanted == nullptr) return;
  }
  std::vector<Class> classes;
  {
    const ReadSection section;
    classes = registered_classes();
    std::erase_if(classes, [&](Class cls) {
      return image_of(cls) != wanted ||
             (prefix != nullptr && std::strncmp(cls->name, prefix, std::strlen(prefix)) != 0) ||
             (protocol != nullptr && class_conformsToProtocol(cls, protocol) == NO) ||
             (superclass != nullptr && !inherits_from(cls->parent(), superclass));
    });
  }
  BOOL stop = NO;
  for (auto cls = classes.begin(); cls != classes.end() && stop == NO; ++cls)
    reinterpret_cast<void (*)(void*, Class, BOOL*)>(block->invoke)(block, *cls, &stop);
}
