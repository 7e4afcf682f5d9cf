#include "workloads/program/measured_runs.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>

#include "workloads/run/runtimes.h"

namespace impel {
namespace {

std::string last_line_of(const Descriptor& file) {
  constexpr off_t kMostBytes = 4096;
  std::string text(kMostBytes, '\0');
  const off_t from = std::max<off_t>(lseek(file.get(), 0, SEEK_END) - kMostBytes, 0);
  text.resize(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), from), 0));
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

MeasuredRuns::MeasuredRuns(std::span<const launcher::Order> orders) {
  const auto [others_running, running] = Descriptor::pipe();
  try {
    for (const launcher::Order& order : orders) {
      Run run;
      const Descriptor order_file = Descriptor::memory_file();
      std::string bytes;
      Json::to_cbor(order, bytes);
      order_file.write(bytes);
      auto [reader, writer] = Descriptor::pipe();
      run.reports = std::move(reader);
      // In a session of its own, the program cannot read the terminal, and Ctrl-C reaches only this process.
      run.launcher =
          std::make_unique<Child>(Launch{.command = {installation_prefix() / launcher::kProgram},
                                         .descriptors = {{STDOUT_FILENO, run.output.get()},
                                                         {STDERR_FILENO, run.errors.get()},
                                                         {launcher::kOrder, order_file.get()},
                                                         {launcher::kReport, writer.get()},
                                                         {launcher::kRunning, running.get()},
                                                         {launcher::kOthersRunning, others_running.get()}},
                                         .own_session = true});
      runs_.push_back(std::move(run));
    }
  } catch (...) {
    end();
    throw;
  }
}

MeasuredRuns::~MeasuredRuns() { end(); }

void MeasuredRuns::end() {
  for (Run& run : runs_) run.reports = {};
  for (Run& run : runs_) run.launcher->wait();
}

bool MeasuredRuns::wait(const std::stop_token& stop) {
  constexpr int kMillisecondsToNoticeAStop = 100;
  while (!stop.stop_requested()) {
    std::vector<pollfd> pipes;
    for (const Run& run : runs_) {
      if (run.report && run.report->trouble != launcher::Trouble::none) return true;
      pipes.push_back({run.report ? -1 : run.reports.get(), POLLIN});
    }
    if (std::ranges::all_of(runs_, [](const Run& run) { return run.report.has_value(); })) return true;
    poll(pipes.data(), pipes.size(), kMillisecondsToNoticeAStop);
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      if (pipes[run].revents != 0) receive(run);
    }
  }
  return false;
}

void MeasuredRuns::receive(std::size_t index) {
  Run& run = runs_[index];
  char bytes[4096];
  const ssize_t count = TEMP_FAILURE_RETRY(read(run.reports.get(), bytes, sizeof bytes));
  if (count <= 0) {
    throw std::runtime_error{fmt::format("the program's launcher ended with {}. {}",
                                         describe_wait_status(run.launcher->wait()),
                                         last_line_of(run.errors))};
  }
  run.received.append(bytes, count);
  if (run.received.ends_with('\n')) run.report = Json::parse(run.received).get<launcher::Report>();
}

const std::optional<launcher::Report>& MeasuredRuns::report(std::size_t run) const {
  return runs_[run].report;
}

std::uint64_t MeasuredRuns::digest(std::size_t run, int stream,
                                   std::initializer_list<std::string_view> names) const {
  const int file = (stream == STDOUT_FILENO ? runs_[run].output : runs_[run].errors).get();
  if (const off_t length = lseek(file, 0, SEEK_END); length > launcher::kLongestKeptOutput) return length;
  std::string bytes = whole_content(file);
  for (const std::string_view name : names) {
    if (!name.empty() && bytes.find(name) != std::string::npos) boost::erase_all(bytes, name);
  }
  return std::hash<std::string>{}(bytes);
}

std::string MeasuredRuns::last_words(std::size_t run) const {
  const std::string complaint = last_line_of(runs_[run].errors);
  return complaint.empty() ? last_line_of(runs_[run].output) : complaint;
}

}  // namespace impel
