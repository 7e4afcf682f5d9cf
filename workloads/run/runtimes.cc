#include "workloads/run/runtimes.h"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> names_of(const std::vector<Runtime>& runtimes) {
  std::vector<std::string> names;
  for (const Runtime& runtime : runtimes) names.push_back(runtime.name);
  return names;
}

fs::path existing_library(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) {
    throw InputError{fmt::format("runtime {}: {}", in_quotes(path.native()),
                                 error ? error.message() : "expected a shared library's file")};
  }
  return fs::absolute(path);
}

}  // namespace

RuntimeRegistry::RuntimeRegistry() {
  const fs::path prefix = installation_prefix();
  runtimes_ = {{"impel", prefix / "lib/libimpel.so", "This project's runtime"},
               {"bare-jump", prefix / "libexec/impel/libimpel-bare-jump.so",
                "Not a runtime: a library that only jumps to the method, the floor for any send"}};
  for (const fs::path folder : {"/usr/lib/" IMPEL_LIBRARY_ARCHITECTURE, "/usr/lib64", "/usr/lib"}) {
    if (!fs::exists(folder / "libobjc.so.4")) continue;
    runtimes_.push_back({"gcc", folder / "libobjc.so.4", "GCC's libobjc"});
    break;
  }
}

void RuntimeRegistry::add(std::string name, const fs::path& library) {
  if (folded(name).empty())
    throw InputError{fmt::format("runtime {} needs a name", in_quotes(library.native()))};
  if (std::ranges::any_of(runtimes_,
                          [&](const Runtime& known) { return folded(known.name) == folded(name); })) {
    throw InputError{fmt::format("there is already a runtime named {}", in_quotes(name))};
  }
  runtimes_.push_back(
      {std::move(name), existing_library(library), library.filename(), default_runtime().own_policies});
}

void RuntimeRegistry::add(const OwnPolicy& policy) {
  for (Runtime& runtime : runtimes_) runtime.own_policies.push_back(policy);
}

const Runtime& RuntimeRegistry::find(std::string_view name) const {
  return runtimes_[index_of_name("runtime", name, names_of(runtimes_))];
}

Runtime RuntimeRegistry::resolve(std::string_view name_or_path) const {
  const bool is_path =
      name_or_path.find('/') != std::string_view::npos || name_or_path.find(".so") != std::string_view::npos;
  if (!is_path && nearest_spelling(name_or_path, names_of(runtimes_)).empty()) {
    throw InputError{unknown_name("runtime", name_or_path, names_of(runtimes_)) +
                     "; give any other by the path of its library, as in /usr/local/lib/libobjc.so"};
  }
  if (!is_path) return find(name_or_path);
  return {std::string{name_or_path}, existing_library(name_or_path), fs::path{name_or_path}.filename(),
          default_runtime().own_policies};
}

}  // namespace impel
