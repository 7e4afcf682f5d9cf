#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace impel {

// Finds the server-sent events in a stream, wherever its pieces happen to be cut.
class EventParser {
 public:
  using Handler = std::function<void(const std::string& name, const std::string& data)>;

  explicit EventParser(Handler on_event) : on_event_(std::move(on_event)) {}

  void feed(std::string_view bytes);

 private:
  void read_line(std::string_view line);

  Handler on_event_;
  std::string partial_line_;
  std::string name_;
  std::string data_;
};

}  // namespace impel
