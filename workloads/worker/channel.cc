#include "workloads/worker/channel.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace impel {

std::pair<Job, std::string> receive_job() {
  const off_t size = lseek(kJobDescriptor, 0, SEEK_END);
  std::string bytes(std::max<off_t>(size, 0), '\0');
  for (off_t done = 0; done < size;) {
    const ssize_t count = pread(kJobDescriptor, &bytes[done], size - done, done);
    if (count <= 0) throw std::runtime_error{"cannot read the job"};
    done += count;
  }
  close(kJobDescriptor);
  const std::size_t end = bytes.find('\n');
  Job job = nlohmann::json::parse(bytes.substr(0, end));
  bytes.erase(0, end + 1);
  return {std::move(job), std::move(bytes)};
}

void answer(const char* kind, const nlohmann::json& message) {
  static std::FILE* const answers = fdopen(kAnswerDescriptor, "w");
  if (!answers || std::fputs(to_line({{kind, message}}).c_str(), answers) < 0 || std::fflush(answers) != 0)
    _exit(EXIT_FAILURE);
}

void answer_and_exit(const char* kind, const nlohmann::json& message) {
  answer(kind, message);
  _exit(EXIT_SUCCESS);
}

bool is_asked_to_stop() {
  pollfd closed{kStopDescriptor, POLLIN};
  return poll(&closed, 1, 0) > 0;
}

}  // namespace impel
