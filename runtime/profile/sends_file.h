// This process's link to the file of shared/sends_layout.h, and the numbers that things have there. Nothing
// here takes a lock or calls malloc.
#pragma once

#include "abi/layout.h"
#include "shared/sends_layout.h"

namespace impel {

// Set at start-up. What the file says of its own size is copied, since the program could change it.
struct SendsFile {
  shared::Sends* sends = nullptr;  // null unless this process's sends are counted or logged
  uint32_t processor_lanes = 0;
  std::span<shared::LoggedSend> log;
};
extern __attribute__((visibility("hidden"))) SendsFile sends_file;

inline bool is_profiled() { return __builtin_expect(sends_file.sends != nullptr, 0); }

// Maps the file, if the environment names one that is fit for it.
void join_sends_file();

// These give 0 if the file has no room. A metaclass and a hidden class have the number of their class.
shared::Number number_of_class(Class cls);
// `selector` may be null, for an edge that counts objects.
shared::Number number_of_message(shared::Number cls, bool is_class_method, const objc_selector* selector);

// Adds a send to the log. A forked child's sends are kept apart from its parent's.
void log_send(shared::Number message);
void restart_log_in_child();

}  // namespace impel
