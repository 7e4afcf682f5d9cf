// The messages to and from a worker that shares its cores with others, and so works only when it is given a
// turn. docs/method.md explains why, and worker_protocol.h gives the order of these messages.
#pragma once

#include <boost/describe.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workloads/input/duration.h"
#include "workloads/measure/histogram.h"

namespace impel {

// What one step of a ramp asks of a role, in place of the scenario's rate.
struct OfferedLoad {
  std::string role;  // if no thread has it, only the way of taking turns changes
  double rate = 0;   // of all its threads together
};
BOOST_DESCRIBE_STRUCT(OfferedLoad, (), (role, rate))

// Part of the request.
struct TurnSettings {
  // The point in its period at which a paced role acts, from 0 to 1. Varying it between short runs makes them
  // include a slow role's operations as often, on average, as a long run does.
  double schedule_offset = 0.5;
  bool harness_only = false;  // plain sends on one thread, with no other role and no threshold
  // Every method that never changes is one function, so that the jump to it is predicted on every side. Such
  // a run gives only the cost and the throughput, and judges no threshold.
  bool one_body = false;
  std::optional<OfferedLoad> load;
};
BOOST_DESCRIBE_STRUCT(TurnSettings, (), (schedule_offset, harness_only, one_body, load))

// What a worker has built, and is ready to run.
struct WorkShape {
  unsigned threads = 0;
  bool only_sends = false;    // every thread sends as fast as it can
  bool sends_freely = false;  // some thread does
  bool paces_sends = false;
  bool jumps_vary = false;     // its batches jump to more than one method
  std::uint64_t messages = 0;  // distinct pairs of receiver and selector
  std::uint64_t cycle = 0;     // the sends after which a sender repeats itself
  std::uint64_t resident_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(WorkShape, (),
                      (threads, only_sends, sends_freely, paces_sends, jumps_vary, messages, cycle,
                       resident_bytes))

struct TurnOrder {
  enum class Purpose {
    warm_up,     // nothing is timed
    cost,        // batches of sends, and throughput
    latency,     // single sends, much closer together than in a run
    everything,  // as in a run
    slow_roles,  // a paced role that has not been timed yet acts at once; sends are not timed
    finish,      // not a turn: the worker gives its totals and its result
  };
  BOOST_DESCRIBE_NESTED_ENUM(Purpose, warm_up, cost, latency, everything, slow_roles, finish)

  Purpose purpose = Purpose::finish;
  std::uint64_t sends = 0;  // that each sender makes; if 0, the turn lasts for `length`
  Duration length{};
  std::uint64_t skip = 0;  // sends that each sender passes over first; a warm-up leaves out only the repeats
  // If above 0, the sends are sampled: after each stretch, a sender skips `gap` times that stretch's length.
  double gap = 0;
  // The share of the turn in which the processor's caches refill. Its sends count only towards throughput.
  double lead_in = 0;
  std::vector<unsigned> cores;  // empty for any
};
BOOST_DESCRIBE_STRUCT(TurnOrder, (), (purpose, sends, length, skip, gap, lead_in, cores))

struct TurnReport {
  double seconds = 0;
  std::uint64_t operations = 0;  // of the senders, or in a scenario without them of its first role
  bool finished = false;         // a run of a fixed length has made all its sends
};
BOOST_DESCRIBE_STRUCT(TurnReport, (), (seconds, operations, finished))

// The figures that a result's histograms are too coarse for, or do not have.
struct TurnTotals {
  std::optional<double> cost_ns;
  std::optional<double> throughput_ns;  // all the time of the turns, over their operations
  Histogram load_latency;  // of the offered load's operations, from when each should have started
  std::uint64_t most_retired_bytes = 0;  // in any sample
};
BOOST_DESCRIBE_STRUCT(TurnTotals, (), (cost_ns, throughput_ns, load_latency, most_retired_bytes))

}  // namespace impel
