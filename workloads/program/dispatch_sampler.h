// Where a program's CPU time goes. The kernel interrupts each running thread about a hundred times a second
// and notes its address, so the program needs no signal and no code of ours.
#pragma once

#include <sys/types.h>

#include <list>
#include <span>

#include "workloads/program/counts.h"

namespace impel {

struct SampledCpu {
  static constexpr bool kInlineKeys = true;

  double cpu_seconds = 0;       // in the kernel too
  double dispatch_seconds = 0;  // an estimate
};
BOOST_DESCRIBE_STRUCT(SampledCpu, (), (cpu_seconds, dispatch_seconds))

class DispatchSampler {
 public:
  // Follows a process and all its children, from its next exec. Throws std::system_error if the kernel
  // refuses.
  explicit DispatchSampler(pid_t process);
  ~DispatchSampler();

  // The totals so far. Call it at least every few seconds, or samples are lost.
  [[nodiscard]] SampledCpu read(std::span<const AddressRange> dispatch_code);

 private:
  class Core;

  std::list<Core> cores_;
  std::uint64_t dispatch_samples_ = 0;
};

}  // namespace impel
