#include "workloads/base/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

namespace impel {

Descriptor::Descriptor(int opened, const char* call) {
  constexpr int kLowestOwnNumber = 10;
  number_ = fcntl(checked(opened, call), F_DUPFD_CLOEXEC, kLowestOwnNumber);
  const int error = errno;
  close(opened);
  if (number_ < 0) throw std::system_error{error, std::generic_category(), call};
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::open(const std::filesystem::path& path, int flags, mode_t mode) {
  return {static_cast<int>(TEMP_FAILURE_RETRY(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode))),
          path.c_str()};
}

std::pair<Descriptor, Descriptor> Descriptor::pipe() {
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC), "pipe");
  return {Descriptor{ends[0], "pipe"}, Descriptor{ends[1], "pipe"}};
}

std::pair<Descriptor, Descriptor> Descriptor::socket_pair() {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "socketpair");
  return {Descriptor{ends[0], "socketpair"}, Descriptor{ends[1], "socketpair"}};
}

Descriptor Descriptor::memory_file() {
  return {memfd_create("impel", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create"};
}

void Descriptor::write(std::string_view bytes) const { write_all(number_, bytes); }

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    // Whoever shares an inherited pipe or terminal may have made it non-blocking.
    if (pollfd room{descriptor, POLLOUT}; written < 0 && errno == EAGAIN) {
      poll(&room, 1, -1);
    } else {
      bytes.remove_prefix(checked(written, "write"));
    }
  }
}

std::string whole_content(int file) {
  std::string bytes(std::max<off_t>(lseek(file, 0, SEEK_END), 0), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(file, &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count == 0) bytes.resize(done);
    done += checked(count, "cannot read a file shared with another process");
  }
  return bytes;
}

void reserve_standard_streams() {
  // open() gives the lowest number that is free.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      std::ignore = open("/dev/null", (stream == STDERR_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
  }
}

}  // namespace impel
