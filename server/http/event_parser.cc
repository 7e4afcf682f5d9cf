#include "server/http/event_parser.h"

#include <utility>

namespace impel {

void EventParser::feed(std::string_view bytes) {
  for (std::size_t end; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    read_line(std::exchange(partial_line_, {}).append(bytes.substr(0, end)));
  }
  partial_line_ += bytes;
}

void EventParser::read_line(std::string_view line) {
  constexpr std::string_view kName = "event: ", kData = "data: ";
  if (line.starts_with(kName)) name_ = line.substr(kName.size());
  if (line.starts_with(kData)) data_ = line.substr(kData.size());
  if (line.empty() && !data_.empty()) on_event_(std::exchange(name_, {}), std::exchange(data_, {}));
}

}  // namespace impel
