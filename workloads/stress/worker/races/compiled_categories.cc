// Categories that a compiler made, arriving by dlopen while other threads send.
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "workloads/stress/worker/races/category.h"
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

static_assert(IMPEL_CATEGORY_BODY_SPACING == ClassTree::kBodySpacing);

// Each loaded image keeps a descriptor open, since the dynamic linker identifies it by the descriptor's path.
// The number of images must fit the usual limit of 1,024 descriptors.
constexpr unsigned kImagesInRound = RacingThread::kLeastSteps;
constexpr unsigned kMostRounds = 50;

std::string read_image() {
  const char* abi = stressed_runtime().symbol("__objc_load") ? "gnustep-2.2" : "gcc";
  std::ifstream file{std::filesystem::read_symlink("/proc/self/exe")
                         .replace_filename(fmt::format("libimpel-category-{}.so", abi))};
  require(file.is_open(), "this program was built without clang, so it has no compiled category");
  return {std::istreambuf_iterator{file}, {}};
}

void overwrite_all(std::string& image, std::string_view mark, std::string_view value) {
  for (std::size_t at = 0; (at = image.find(mark, at)) != std::string::npos; at += mark.size()) {
    image.replace(at, mark.size(), value);
  }
}

std::string_view bytes_of(const std::uint64_t& word) {
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

// Returns the path of a file in memory.
std::string copy_with_version(std::string image, std::uint64_t version) {
  overwrite_all(image, bytes_of(IMPEL_CATEGORY_VERSION_MARK), bytes_of(version));
  const int file = memfd_create("impel-category", MFD_CLOEXEC);
  if (file < 0 || write(file, image.data(), image.size()) != std::ssize(image)) {
    cannot_go_on("a category's image could not be copied");
  }
  return fmt::format("/proc/self/fd/{}", file);
}

}  // namespace

void add_image_loader(Round& round, ClassTree& tree) {
  round.loads_images = true;
  round.is_last = round.number + 1 == kMostRounds;
  // Only Impel says that a class may be disposed of once it has a compiled category.
  round.disposes_of_classes &= stressed_runtime().family() == Library::Family::impel;

  MethodGroup& group =
      tree.add_group({.name = "compiled", .methods = 4, .class_methods = 2, .first_body = 0});
  group.watch.appears_at_once = true;
  std::string image = read_image();
  overwrite_all(image, IMPEL_CATEGORY_CLASS_MARK, round.class_name("Root"));
  std::vector<std::string> paths;
  for (unsigned version = 1; version <= kImagesInRound; ++version) {
    paths.push_back(copy_with_version(image, version));
  }
  round.add_threads("dlopen", 1, [&group, paths](RacingThread& thread) {
    CheckingSender sender{thread.random};
    while (thread.goes_on() && group.version < paths.size()) {
      group.change([&](Watch::Version version) {
        if (!dlopen(paths[version - 1].c_str(), RTLD_NOW)) cannot_go_on(dlerror());
      });
      nap();
      sender.send(group.messages);
    }
  });
}

}  // namespace impel
