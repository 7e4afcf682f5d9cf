// What a worker is told, and how it answers.
//
// `impel-worker PARENT_PID` starts with these descriptors:
//   0  a pipe that carries nothing: when it closes, the worker cuts its run short
//   3  a file: the RunRequest as one line of JSON, then the workload's content
//   4  a pipe for its answers, each a line of JSON with one key:
//        "sample"       any number of times, then one of
//        "result"
//        "description"  the only answer to a request without a workload
//        "refused"      a sentence about bad input
//        "crashed"      a sentence about what the system or the runtime refused to do
//        "hung"         a sentence about the thread that stopped making progress
#pragma once

namespace impel {

inline constexpr int kStopDescriptor = 0;
inline constexpr int kRequestDescriptor = 3;
inline constexpr int kAnswerDescriptor = 4;

}  // namespace impel
