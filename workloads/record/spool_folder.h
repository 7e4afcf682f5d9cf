#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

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
  struct Remove {
    void operator()(const std::filesystem::path* folder) const;
  };
  struct Unmap {
    void operator()(spool::Ledger* ledger) const;
  };

  std::filesystem::path outer_;
  std::unique_ptr<const std::filesystem::path, Remove> removal_;
  std::filesystem::path path_;
  std::unique_ptr<spool::Ledger, Unmap> ledger_;
};

}  // namespace impel
