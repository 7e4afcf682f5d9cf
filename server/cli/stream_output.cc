#include "server/cli/stream_output.h"

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <filesystem>
#include <map>

#include "server/base/log.h"
#include "workloads/base/descriptor.h"

namespace impel {
namespace {

constexpr int kMillisecondsInAWait = 50, kWaitsInASecond = 1000 / kMillisecondsInAWait;

std::atomic<bool> was_told_to_give_up = false;

// Waits for a stream's reader. With Signals::end_wait, it catches SIGINT, SIGTERM, SIGHUP and SIGQUIT while
// it exists, except for those that are ignored.
class ReaderWait {
 public:
  explicit ReaderWait(Signals signals) {
    struct sigaction action{};
    action.sa_handler = [](int) { was_told_to_give_up = true; };
    action.sa_flags = SA_RESTART;
    sigset_t taken;
    sigemptyset(&taken);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      if (signals == Signals::stay_callers) break;
      sigaction(signal, nullptr, &actions_[signal]);
      if (actions_[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
      sigaddset(&taken, signal);
    }
    pthread_sigmask(SIG_UNBLOCK, &taken, &mask_);
  }
  ReaderWait(const ReaderWait&) = delete;
  ReaderWait& operator=(const ReaderWait&) = delete;
  ~ReaderWait() {
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    for (const auto& [signal, action] : actions_) sigaction(signal, &action, nullptr);
  }

  [[nodiscard]] Descriptor open(const std::string& path) const {
    for (int waits = 0;; ++waits) {
      const int opened = ::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
      if (std::error_code error; opened >= 0 || errno != ENXIO || !std::filesystem::is_fifo(path, error))
        return {opened, "open"};
      if (waits == kWaitsInASecond) say("impel: waiting for a reader of " + path + "\n");
      give_up_if_told(waits);
      poll(nullptr, 0, kMillisecondsInAWait);
    }
  }

  // A pipe that has room takes PIPE_BUF bytes without blocking.
  void write(int descriptor, std::string_view bytes) const {
    for (std::size_t done = 0; done < bytes.size(); done += PIPE_BUF) {
      pollfd room{descriptor, POLLOUT};
      for (int waits = 0; poll(&room, 1, kMillisecondsInAWait) <= 0; ++waits) give_up_if_told(waits);
      write_all(descriptor, bytes.substr(done, PIPE_BUF));
    }
  }

 private:
  static void give_up_if_told(int waits) {
    if (was_told_to_give_up && waits >= kWaitsInASecond)
      throw std::system_error{ECANCELED, std::generic_category()};
  }

  std::map<int, struct sigaction> actions_;
  sigset_t mask_{};
};

}  // namespace

void write_to_stream(int descriptor, std::string_view bytes, Signals signals) {
  ReaderWait{signals}.write(descriptor, bytes);
}

void write_to_stream(const std::string& path, std::string_view bytes, Signals signals) {
  const ReaderWait wait{signals};
  wait.write(wait.open(path).get(), bytes);
}

}  // namespace impel
