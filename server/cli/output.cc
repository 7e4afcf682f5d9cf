#include "server/cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <set>

#include "server/store/files.h"
#include "workloads/input/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

void check_writable(const fs::path& path) {
  if (path.empty()) throw InputError("an output file needs a name; \"-\" is standard output");
  if (fs::is_directory(path)) throw InputError(fmt::format("cannot write {}: it is a folder", path.string()));
  fs::path needed = fs::exists(path) ? path : fs::absolute(path).parent_path();
  if (access(needed.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  }
}

}  // namespace

Outputs::Outputs(std::initializer_list<std::optional<std::string>> paths) {
  std::set<fs::path> seen;
  for (const auto& path : paths) {
    if (!path) continue;
    if (*path == "-") {
      console_ = stderr;
    } else {
      check_writable(*path);
    }
    if (!seen.insert(fs::absolute(*path).lexically_normal()).second) {
      throw InputError(fmt::format("two outputs would both go to \"{}\"", *path));
    }
  }
}

void Outputs::write(const std::string& path, std::string_view document) const {
  try {
    if (path == "-") {
      write_all(STDOUT_FILENO, document);
    } else if (fs::status(path).type() == fs::file_type::not_found || fs::is_regular_file(path)) {
      replace_file(fs::weakly_canonical(path), document);
    } else {
      write_in_place(path, document);  // a pipe or a device
    }
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot write {}: {}", path, error.code().message()));
  }
}

}  // namespace impel
