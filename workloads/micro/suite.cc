#include "workloads/micro/suite.h"

#include <stdexcept>

#include "workloads/micro/side_by_side.h"

namespace impel::micro {

Suite::Suite(const std::string& library_path) : library{library_path} {
  library.enter_thread();
  if (library.family() == Library::Family::bare_jump) return;
  const auto limitation = library.limitation(SendKind::forwarded);
  test_objects_.emplace(library, !limitation || limitation->emulated);
  if (library.family() != Library::Family::impel) return;
  for (const auto option : {IMPEL_OPTION_POLICY, IMPEL_OPTION_ASSOCIATIONS}) {
    defaults_.push_back({option, library.impel_get_option(option)});
  }
}

benchmark::internal::Benchmark* Suite::add(const std::string& name, std::function<void(State&)> body,
                                           const std::optional<Setting>& setting) {
  return benchmark::RegisterBenchmark(name.c_str(), [this, body = std::move(body), setting](State& state) {
    library.enter_thread();
    apply(setting);
    body(state);
  });
}

void Suite::apply(const std::optional<Setting>& setting) {
  const std::scoped_lock lock{settings_mutex_};
  for (const auto& usual : defaults_) {
    const auto& [option, value] = setting && setting->option == usual.option ? *setting : usual;
    char error[256];
    if (value != library.impel_get_option(option) &&
        !library.impel_set_option(option, value.c_str(), error, sizeof error)) {
      throw std::runtime_error{error};
    }
  }
}

std::vector<Suite::Setting> Suite::settings(impel_option option) const {
  std::vector<Setting> all;
  for (impel_choice choice;
       library.impel_get_choice && library.impel_get_choice(option, all.size(), &choice);) {
    all.push_back({option, choice.name});
  }
  return all;
}

void Suite::report(State& state, bool answers_were_right, std::size_t operations_an_iteration) {
  if (!answers_were_right) {
    all_were_right_ = false;
    state.SkipWithError("wrong answers");
    return;
  }
  using benchmark::Counter;
  state.counters[kSecondsCounter] = {static_cast<double>(state.iterations() * operations_an_iteration),
                                     Counter::Flags(Counter::kAvgThreadsRate | Counter::kInvert)};
}

}  // namespace impel::micro
