#include "workloads/profile/function_names.h"

#include <elf.h>
#include <fmt/core.h>

#include <boost/core/demangle.hpp>
#include <filesystem>
#include <fstream>
#include <vector>

namespace impel {
namespace {

// Parts of a file, which may be damaged or missing.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (!error) file_.open(path, std::ios::binary);
  }

  // Empty unless all of it is there.
  template <typename Item>
  std::vector<Item> read(std::uint64_t place, std::uint64_t bytes) {
    if (!file_ || place > size_ || bytes > size_ - place) return {};
    std::vector<Item> items(bytes / sizeof(Item));
    file_.seekg(static_cast<std::streamoff>(place));
    file_.read(reinterpret_cast<char*>(items.data()),
               static_cast<std::streamsize>(items.size() * sizeof(Item)));
    return file_ ? items : std::vector<Item>{};
  }

 private:
  std::ifstream file_;
  std::uint64_t size_ = 0;
};

std::map<std::uint64_t, std::string> functions_in(const std::string& path) {
  ElfFile file{path};
  const auto header = file.read<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
  if (header.empty()) return {};
  const auto sections = file.read<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  std::map<std::uint64_t, std::string> functions;
  for (const Elf64_Shdr& table : sections) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= sections.size())
      continue;
    auto names = file.read<char>(sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    names.push_back('\0');
    for (const Elf64_Sym& symbol : file.read<Elf64_Sym>(table.sh_offset, table.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          symbol.st_name < names.size())
        functions.try_emplace(symbol.st_value, &names[symbol.st_name]);
    }
  }
  return functions;
}

}  // namespace

std::string FunctionNames::at(const std::string& path, std::uint64_t address) {
  const auto [file, is_new] = files_.try_emplace(path);
  if (is_new) file->second = functions_in(path);
  const auto found = file->second.find(address);
  if (found == file->second.end())
    return fmt::format("{}+{:#x}", std::filesystem::path{path}.filename().native(), address);
  return found->second.starts_with("_Z") ? boost::core::demangle(found->second.c_str()) : found->second;
}

}  // namespace impel
