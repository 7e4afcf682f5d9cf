#include "workloads/base/shared_file.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <csignal>

#include "runtime/shared/open_shared_file.h"

namespace impel {

SharedBytes::SharedBytes(std::size_t size) : size_{size} {
  constexpr char kWhat[] = "cannot make a file in memory to share with a child";
  checked(ftruncate(file_.get(), static_cast<off_t>(size)), kWhat);
  checked(fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL), kWhat);
  bytes_ = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  checked(bytes_ == MAP_FAILED ? -1 : 0, kWhat);
}

SharedBytes::~SharedBytes() {
  if (server_.joinable()) {
    shutdown(listener_.get(), SHUT_RDWR);
    server_.join();
  }
  munmap(bytes_, size_);
}

void SharedBytes::publish(const std::filesystem::path& path) {
  // The link does not use getpid(), because /proc may belong to another PID namespace.
  create_symlink(std::filesystem::canonical("/proc/self") / fmt::format("fd/{}", file_.get()), path);

  // Any user can read a socket's bound name in /proc/net/unix. So the socket is bound to a neutral name, and
  // then renamed to the secret one.
  const auto folder = Descriptor::open(path.parent_path(), O_PATH | O_DIRECTORY);
  sockaddr_un address{AF_UNIX};
  fmt::format("/proc/self/fd/{}/unnamed", folder.get()).copy(address.sun_path, sizeof address.sun_path - 1);
  listener_ = {socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  checked(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  const std::string socket_path = path.native() + shared::kSocketEnding;
  checked(rename(address.sun_path, socket_path.c_str()), "rename");
  checked(chmod(socket_path.c_str(), 0666), "chmod");
  checked(listen(listener_.get(), SOMAXCONN), "listen");

  // The thread must not take a signal that a supervisor is waiting for.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  server_ = std::thread{[this] { serve(); }};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// Each caller gets an open file description of its own, since locks belong to those.
void SharedBytes::serve() const {
  const std::string own_name = fmt::format("/proc/self/fd/{}", file_.get());
  for (;;) {
    const int caller = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (caller < 0 && (errno == EINTR || errno == ECONNABORTED)) continue;
    if (caller < 0) return;
    if (const int file = open(own_name.c_str(), O_RDWR | O_CLOEXEC); file >= 0) {
      shared::DescriptorMessage message;
      cmsghdr* part = CMSG_FIRSTHDR(&message.header);
      part->cmsg_level = SOL_SOCKET;
      part->cmsg_type = SCM_RIGHTS;
      part->cmsg_len = CMSG_LEN(sizeof file);
      std::memcpy(CMSG_DATA(part), &file, sizeof file);
      sendmsg(caller, &message.header, MSG_NOSIGNAL);
      close(file);
    }
    close(caller);
  }
}

}  // namespace impel
