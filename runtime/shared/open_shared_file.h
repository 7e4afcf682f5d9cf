// How a process of a user's program opens a file that the impel program shares with it.
// The file is in memory and sealed at its size, so no process can shorten it under the others' mappings. Such
// a file has no name. It is reached by a link into the impel program's /proc/PID/fd, and, since only the same
// user may follow that, by a socket beside the link, which answers each connection with a descriptor. Nothing
// here allocates or takes a lock, so it may be used after a fork.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <climits>
#include <cstddef>
#include <cstring>
#include <initializer_list>

namespace impel::shared {

inline constexpr char kSocketEnding[] = ".socket";

// One byte, with one descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

inline int receive_descriptor(const sockaddr_un& address) {
  const int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (link < 0) return -1;
  // An impel program that has been stopped must not hold up the user's for good.
  const timeval patience{.tv_sec = 5};
  for (const int wait : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(link, SOL_SOCKET, wait, &patience, sizeof patience);
  int file = -1;
  if (DescriptorMessage message;
      TEMP_FAILURE_RETRY(connect(link, reinterpret_cast<const sockaddr*>(&address), sizeof address)) == 0 &&
      TEMP_FAILURE_RETRY(recvmsg(link, &message.header, MSG_CMSG_CLOEXEC)) == 1) {
    if (cmsghdr* part = CMSG_FIRSTHDR(&message.header)) std::memcpy(&file, CMSG_DATA(part), sizeof file);
  }
  close(link);
  return file;
}

// A new open file description for reading and writing, or -1. The file has at least `size` bytes.
inline int open_shared_file(const char* path, std::size_t size) {
  if (struct stat status{};
      stat(path, &status) == 0 && S_ISREG(status.st_mode) && static_cast<std::size_t>(status.st_size) >= size)
    return open(path, O_RDWR | O_CLOEXEC);

  char socket_path[PATH_MAX + sizeof kSocketEnding];
  const std::size_t length = strnlen(path, PATH_MAX);
  std::memcpy(socket_path, path, length);
  std::memcpy(socket_path + length, kSocketEnding, sizeof kSocketEnding);
  const int place = length > 0 ? open(socket_path, O_PATH | O_CLOEXEC) : -1;
  if (place < 0) return -1;
  sockaddr_un address{AF_UNIX, "/proc/self/fd/"};
  if (length + sizeof kSocketEnding <= sizeof address.sun_path) {
    std::memcpy(address.sun_path, socket_path, length + sizeof kSocketEnding);
  } else {
    std::to_chars(std::strchr(address.sun_path, '\0'), address.sun_path + sizeof address.sun_path, place);
  }
  const int file = receive_descriptor(address);
  close(place);
  return file;
}

}  // namespace impel::shared
