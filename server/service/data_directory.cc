#include "server/service/data_directory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

fs::path make_temporary_directory() {
  std::string name = fs::temp_directory_path() / "impel-XXXXXX";
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), name);
  return name;
}

void prepare(const fs::path& folder) {
  fs::create_directory(folder);
  if (access(folder.c_str(), W_OK) != 0) throw std::system_error(errno, std::generic_category());
  for (const auto& entry : fs::directory_iterator{folder}) {
    if (entry.path().extension() == kPartialSuffix) fs::remove(entry);
  }
}

}  // namespace

DataDirectory::DataDirectory(const std::optional<std::string>& path)
    : path_(path ? fs::path{*path} : make_temporary_directory()), temporary_(!path) {
  try {
    fs::create_directories(path_);
    lock_ = std::make_unique<OpenFile>(path_, O_RDONLY | O_DIRECTORY);
    if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError(fmt::format("another server is using {}; choose another --data-dir", path_.string()));
    }
    prepare(runs());
    prepare(traces());
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot keep data in {}: {}", path_.string(), error.code().message()));
  }
}

DataDirectory::~DataDirectory() {
  std::error_code ignored;
  if (temporary_) fs::remove_all(path_, ignored);
}

}  // namespace impel
