#pragma once

#include <cstdint>
#include <filesystem>

#include "workloads/base/shared_file.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/record/spool.h"

namespace impel {

// The temporary folder of one recording, with its ledger. It is removed with this object.
class SpoolFolder {
 public:
  // Throws InputError if it cannot be made.
  explicit SpoolFolder(std::uint64_t max_sends);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] spool::Ledger& ledger() const { return *ledger_; }

 private:
  TemporaryFolder outer_{TemporaryFolder::Use::data};
  std::filesystem::path path_ = outer_.path() / unguessable_name();
  SharedFile<spool::Ledger> ledger_;
};

}  // namespace impel
