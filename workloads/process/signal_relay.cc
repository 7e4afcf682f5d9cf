#include "workloads/process/signal_relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "workloads/base/installation.h"

namespace impel {
namespace {

// The longest that a service manager is expected to take between signalling one process of a unit and the
// next.
constexpr std::chrono::milliseconds kHoldingTime{200};
// The kernel merges an ordinary signal with a like one that has not been handled yet. timeout(1) relies on
// that when it signals its child and then the whole group.
constexpr std::chrono::milliseconds kMergingTime{20};

// The witness's command line does not mention Impel. If it did, `pkill -f impel` would signal it too, and we
// would wrongly conclude that the program had also been signalled.
Launch launch_of_witness(int socket, bool has_own_group) {
  Launch launch{.command = {"signal-witness"},
                .descriptors = {{STDIN_FILENO, socket}, {STDOUT_FILENO, socket}, {STDERR_FILENO, socket}},
                .file = installation_prefix() / witness::kProgram,
                .own_session = has_own_group};
  sigfillset(&launch.blocked_signals);
  return launch;
}

bool are_alike(const witness::Sighting& one, const witness::Sighting& other) {
  return one.signal == other.signal && one.sender == other.sender;
}

bool would_merge(const witness::Sighting& first, const witness::Sighting& second) {
  return std::cmp_less(first.signal, SIGRTMIN) && are_alike(first, second) &&
         second.time - first.time < kMergingTime;
}

}  // namespace

SignalRelay::Witness::Witness(bool has_own_group)
    : process_{launch_of_witness(sockets_.second.get(), has_own_group)} {
  sockets_.second = {};
}

void SignalRelay::Witness::catch_up() {
  constexpr int kMillisecondsToAnswer = 2000;
  pollfd answers{sockets_.first.get(), POLLIN};
  send(answers.fd, "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  for (witness::Sighting next; poll(&answers, 1, kMillisecondsToAnswer) > 0 &&
                               read(answers.fd, &next, sizeof next) == sizeof next && next.signal != 0;)
    sightings_.push_back(next);
}

void SignalRelay::Witness::forget(bool (*is_void)(int)) {
  catch_up();
  std::erase_if(sightings_, [&](const auto& each) { return is_void(static_cast<int>(each.signal)); });
}

bool SignalRelay::Witness::has_seen(const witness::Sighting& held) {
  catch_up();
  std::erase_if(sightings_, [&](const auto& each) { return each.time < held.time - kHoldingTime; });
  const auto found =
      std::ranges::find_if(sightings_, [&](const auto& each) { return are_alike(each, held); });
  if (found == sightings_.end()) return false;
  const witness::Sighting match = *found;
  sightings_.erase(found);
  std::erase_if(sightings_, [&](const auto& each) { return would_merge(match, each); });
  return true;
}

void SignalRelay::hold(const signalfd_siginfo& signal) {
  const int number = static_cast<int>(signal.ssi_signo);
  const auto sender = static_cast<pid_t>(signal.ssi_pid);
  // Signals that we caused ourselves, such as SIGPIPE, and those that the program sent us are not passed on.
  if (signal.ssi_code <= SI_USER && (sender == getpid() || sender == program_)) return;
  const witness::Sighting arrival{signal.ssi_signo, signal.ssi_pid, Clock::now()};
  if (std::ranges::any_of(held_, [&](const Held& earlier) { return would_merge(earlier.arrival, arrival); }))
    return;
  // As in the kernel, a request to stop and one to continue cancel each other.
  if (number == SIGCONT) forget_stop_requests();
  if (is_stop_request(number)) forget([](int other) { return other == SIGCONT; });
  Held& added = held_.emplace_back(arrival);
  if (signal.ssi_code == SI_QUEUE) added.value = {.sival_ptr = reinterpret_cast<void*>(signal.ssi_ptr)};
}

void SignalRelay::forget_stop_requests() { forget(is_stop_request); }

// The witnesses forget these signals too. Otherwise a stale sighting would be matched with the next such
// signal.
void SignalRelay::forget(bool (*is_void)(int)) {
  std::erase_if(held_, [&](const Held& each) { return is_void(static_cast<int>(each.arrival.signal)); });
  in_group_.forget(is_void);
  apart_.forget(is_void);
}

bool SignalRelay::holds(int signal) const {
  return std::ranges::any_of(held_,
                             [&](const Held& each) { return std::cmp_equal(each.arrival.signal, signal); });
}

SignalRelay::Clock::time_point SignalRelay::pass_on() {
  for (; !held_.empty(); held_.pop_front()) {
    const auto& [arrival, value] = held_.front();
    if (Clock::now() < arrival.time + kHoldingTime) return arrival.time + kHoldingTime;
    // Both are asked, so that neither's socket fills up.
    const bool went_to_group = in_group_.has_seen(arrival), went_to_all = apart_.has_seen(arrival);
    if (getpgid(program_) == getpgrp() ? went_to_group : went_to_all) continue;
    const int number = static_cast<int>(arrival.signal);
    value ? sigqueue(program_, number, *value) : kill(program_, number);
  }
  return Clock::time_point::max();
}

}  // namespace impel
