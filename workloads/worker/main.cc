// impel-worker: loads one runtime and does one run in it. See workloads/model/worker_protocol.h.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <optional>

#include "workloads/base/input_error.h"
#include "workloads/worker/channel.h"
#include "workloads/worker/session.h"

int main(int argc, char** argv) {
  using namespace impel;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent also differs if the supervisor died before the call above.
  if (argc != 2 || argv[1] != std::to_string(getppid())) {
    std::fputs("impel-worker is started by the impel program; try `impel run`\n", stderr);
    return 2;
  }
  // Outside the try block, so that an exception does not destroy them under running threads.
  std::optional<ConfiguredLibrary> runtime;
  std::optional<Session> session;
  try {
    RunRequest request = receive_request();
    runtime = load_runtime(request.runtime, request.options);
    if (request.workload.content->empty()) answer_and_exit("description", runtime->description);
    answer_and_exit("result", session.emplace(std::move(request), *runtime).run());
  } catch (const InputError& error) {
    answer_and_exit("refused", error.what());
  } catch (const std::exception& error) {
    answer_and_exit("crashed", error.what());
  }
}
