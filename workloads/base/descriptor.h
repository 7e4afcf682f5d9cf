// An open file that is closed with its owner. A failure throws std::system_error.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace impel {

// Gives back the result of a system call, unless that is negative.
template <typename Result>
Result checked(Result result, const char* what) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
  return result;
}

// It is closed on exec, and its number does not collide with those that a Launch assigns in a child.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of the system call named `call`.
  Descriptor(int opened, const char* call);
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] static Descriptor open(const std::filesystem::path& path, int flags, mode_t mode = 0666);
  // The end to read, and the end to write.
  [[nodiscard]] static std::pair<Descriptor, Descriptor> pipe();
  // Two sockets that are connected to each other, and keep each message whole.
  [[nodiscard]] static std::pair<Descriptor, Descriptor> socket_pair();
  [[nodiscard]] static Descriptor memory_file();

  [[nodiscard]] int get() const { return number_; }
  void write(std::string_view bytes) const;

 private:
  int number_ = -1;
};

void write_all(int descriptor, std::string_view bytes);

// All of an open file, wherever its position is.
[[nodiscard]] std::string whole_content(int file);

// Puts a placeholder at each standard stream that is closed, so that no other file gets its number. A write
// to a closed standard output still fails, and a user's program still finds each such stream closed.
void reserve_standard_streams();

}  // namespace impel
