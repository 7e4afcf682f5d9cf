#pragma once

#include <array>
#include <initializer_list>
#include <memory>

#include "workloads/measure/tally.h"
#include "workloads/model/sample.h"

namespace impel {

// One thread's figures. That thread adds to them; the thread that reports drains them.
class alignas(64) Meter {
 public:
  explicit Meter(std::initializer_list<Instrument> instruments = {}) {
    for (const Instrument instrument : instruments)
      recorders_[static_cast<std::size_t>(instrument)] = std::make_unique<Recorder>();
  }

  void record(Instrument instrument, Picoseconds time) {
    recorders_[static_cast<std::size_t>(instrument)]->record(time);
  }

  void drain_into(Sample& sample) {
    sample.counts += {sends.drain(),           attaches.drain(),         swizzles.drain(),
                      association_ops.drain(), classes_created.drain(),  classes_disposed.drain(),
                      weak_ops.drain(),        synchronized_ops.drain(), violations.drain()};
    for (std::size_t i = 0; i < recorders_.size(); ++i) {
      if (recorders_[i]) recorders_[i]->drain_into(sample.timings.histograms[i]);
    }
  }

  Tally<> sends, attaches, swizzles, association_ops, classes_created, classes_disposed, weak_ops,
      synchronized_ops, violations;
  Tally<> heartbeats;  // anything that shows that the thread is not stuck

 private:
  std::array<std::unique_ptr<Recorder>, kInstrumentNames.size()> recorders_;
};

}  // namespace impel
