// The runtimes that can be measured. This process never loads one: it asks a worker.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/base/installation.h"
#include "workloads/model/run_request.h"

namespace impel {

// Functions that take a name or a path throw InputError. Safe to read from many threads.
class RuntimeRegistry {
 public:
  // Holds "impel", "bare-jump", and "gcc" if GCC's libobjc is installed.
  RuntimeRegistry();

  void add(std::string name, const std::filesystem::path& library);
  // Makes the policy available to every runtime.
  void add(const OwnPolicy& policy);

  [[nodiscard]] const std::vector<Runtime>& list() const { return runtimes_; }
  [[nodiscard]] const Runtime& default_runtime() const { return runtimes_.front(); }
  // By name alone, so it suits a name that came over the network.
  [[nodiscard]] const Runtime& find(std::string_view name) const;
  [[nodiscard]] Runtime resolve(std::string_view name_or_path) const;

 private:
  std::vector<Runtime> runtimes_;
};

}  // namespace impel
