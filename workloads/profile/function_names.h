// Names for the functions that are not methods, from the symbols in their files.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace impel {

class FunctionNames {
 public:
  // The function that starts at `address` in an ELF file. Without a symbol, it is "FILE+0xADDRESS".
  [[nodiscard]] std::string at(const std::string& path, std::uint64_t address);

 private:
  std::map<std::string, std::map<std::uint64_t, std::string>> files_;
};

}  // namespace impel
