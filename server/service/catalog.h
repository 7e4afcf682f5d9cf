#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

#include "workloads/run/runtimes.h"
#include "workloads/run/workload.h"

namespace impel {

// What can be asked for by name: all that is built in, and what a server's operator has registered.
class Catalog {
 public:
  Catalog() : workloads_(builtin_workloads()) {}

  // These throw InputError. A runtime is given as NAME=LIBRARY, and a policy as NAME=FILE or just FILE.
  void register_workload(std::string_view path);
  void register_runtime(std::string_view definition);
  void register_policy(std::string_view definition);
  [[nodiscard]] const Workload& workload(std::string_view name) const;

  [[nodiscard]] const RuntimeRegistry& runtimes() const { return runtimes_; }

  // The Catalog of openapi.yaml. Starts a worker for each runtime.
  [[nodiscard]] nlohmann::json describe() const;

 private:
  std::vector<Workload> workloads_;
  RuntimeRegistry runtimes_;
};

}  // namespace impel
