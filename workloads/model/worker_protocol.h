// What a worker is told, and how it answers.
//
// `impel-worker PARENT_PID` starts with these descriptors:
//   0  a pipe: when it closes, the worker cuts its run short
//   3  a file: the RunRequest as one line of JSON, then the workload's content
//   4  a pipe for its answers, each a line of JSON with one key:
//        "sample"       any number of times, then one of
//        "result"
//        "description"  the only answer to a request without a workload
//        "refused"      a sentence about bad input
//        "crashed"      a sentence about what the system or the runtime refused to do
//        "hung"         a sentence about the thread that stopped making progress
//
// A request with `turns` adds the messages of turns.h. The worker answers "ready" with a WorkShape. It then
// reads a TurnOrder at a time from descriptor 0, each a line of JSON, and answers "turn" with a TurnReport.
// It answers the order to finish with "totals", and then with its result.
#pragma once

namespace impel {

inline constexpr int kInputDescriptor = 0;
inline constexpr int kRequestDescriptor = 3;
inline constexpr int kAnswerDescriptor = 4;

}  // namespace impel
