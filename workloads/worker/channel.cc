#include "workloads/worker/channel.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "workloads/model/worker_protocol.h"
#include "workloads/process/child.h"

namespace impel {

RunRequest receive_request() {
  std::string bytes = whole_content(kRequestDescriptor);
  close(kRequestDescriptor);
  const std::size_t end = bytes.find('\n');
  RunRequest request = Json::parse(bytes.substr(0, end));
  request.workload.content = std::make_shared<std::string>(std::move(bytes.erase(0, end + 1)));
  return request;
}

TurnOrder receive_turn_order() {
  std::string line;
  if (!std::getline(std::cin, line)) _exit(EXIT_SUCCESS);
  return Json::parse(line);
}

void answer(const char* kind, const Json& message) {
  static std::FILE* const answers = fdopen(kAnswerDescriptor, "w");
  if (!answers || std::fprintf(answers, "%s\n", json_text({{kind, message}}).c_str()) < 0 ||
      std::fflush(answers) != 0)
    _exit(EXIT_FAILURE);
}

void answer_and_exit(const char* kind, const Json& message) {
  answer(kind, message);
  _exit(EXIT_SUCCESS);
}

bool is_asked_to_stop() {
  pollfd closed{kInputDescriptor, 0};
  return poll(&closed, 1, 0) > 0;
}

}  // namespace impel
