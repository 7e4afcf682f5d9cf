#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace impel {

// A running impel-worker, connected as job.h describes. Failures of the system throw std::system_error.
class WorkerProcess {
 public:
  WorkerProcess(std::string_view job_line, std::string_view content);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  // Kills the worker if it is still there.
  ~WorkerProcess();

  // Nothing if `patience` ran out, or if the worker has closed its end.
  [[nodiscard]] std::optional<std::string> read_line(std::chrono::milliseconds patience);
  // What waitpid() said, once the worker has ended and all its lines have been read.
  [[nodiscard]] std::optional<int> wait_status() const { return wait_status_; }

  void ask_to_stop() { stop_ = {}; }
  [[nodiscard]] pid_t id() const { return id_; }

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    // Takes the result of `call`, and moves it clear of the numbers that the worker's descriptors get.
    Descriptor(int opened, const char* call);
    Descriptor& operator=(Descriptor&& other) noexcept {
      std::swap(number_, other.number_);
      return *this;
    }
    ~Descriptor();

    [[nodiscard]] int get() const { return number_; }

   private:
    int number_ = -1;
  };

  static void open_pipe(Descriptor& read_end, Descriptor& write_end);

  pid_t id_ = 0;
  Descriptor stop_;
  Descriptor answers_;
  std::string unread_;
  std::optional<int> wait_status_;
};

}  // namespace impel
