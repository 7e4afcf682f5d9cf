#include "workloads/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

template <typename Status>
Status checked(Status status, const char* what) {
  if (status < 0) throw std::system_error(errno, std::generic_category(), what);
  return status;
}

}  // namespace

OpenFile::OpenFile(const std::filesystem::path& path, int flags, mode_t mode)
    : descriptor_(checked(open(path.c_str(), flags | O_CLOEXEC, mode), path.c_str())) {}

OpenFile::~OpenFile() { close(descriptor_); }

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(checked(TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size())), "write"));
  }
}

void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode) {
  std::filesystem::path partial = path;
  partial += "." + std::to_string(gettid()) + std::string{kPartialSuffix};
  try {
    OpenFile file{partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode};
    write_all(file.descriptor(), bytes);
    checked(fsync(file.descriptor()), "fsync");
    std::filesystem::rename(partial, path);
  } catch (const std::system_error&) {
    unlink(partial.c_str());
    throw;
  }
  // The new name lasts through a power cut only once its folder is on disk too.
  fsync(OpenFile{std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY}.descriptor());
}

std::string read_whole_file(const std::filesystem::path& path) {
  OpenFile file{path, O_RDONLY};
  std::string bytes;
  char block[1 << 14];
  while (auto size = checked(TEMP_FAILURE_RETRY(read(file.descriptor(), block, sizeof block)), "read")) {
    bytes.append(block, size);
  }
  return bytes;
}

std::string read_input(const std::filesystem::path& path) try {
  return read_whole_file(path);
} catch (const std::system_error& error) {
  throw InputError{"cannot read " + path.native() + ": " + error.code().message()};
}

}  // namespace impel
