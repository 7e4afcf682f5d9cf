#include "workloads/record/spool_reader.h"

#include <fmt/core.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "workloads/input/input_error.h"
#include "workloads/record/spool.h"
#include "workloads/trace/builder.h"
#include "workloads/trace/limits.h"

namespace impel {
namespace {

std::uint32_t read_word(std::istream& in) {
  std::uint32_t word = 0;
  return in.read(reinterpret_cast<char*>(&word), sizeof word) ? word : spool::kEnd;
}

std::vector<std::string> read_strings(std::istream& in) {
  std::string bytes(std::size_t{read_word(in)} * sizeof(std::uint32_t), '\0');
  in.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  std::istringstream list{bytes};
  std::vector<std::string> strings;
  for (std::string text; std::getline(list, text, '\0') && !text.empty();) {
    text = clean_text(text.substr(0, trace_limits::kNameBytes / 2));
    strings.push_back(text.empty() ? "?" : text);
  }
  return strings;
}

class SpoolReader {
 public:
  explicit SpoolReader(std::uint64_t max_sends) : max_sends_{max_sends} {}

  void read(const std::filesystem::path& file) {
    std::ifstream in{file, std::ios::binary};
    std::vector<std::uint32_t> messages;
    ++recording_.processes;
    recording_.out_of_space |= std::filesystem::is_empty(file);
    for (auto word = read_word(in); word != spool::kEnd && !recording_.reached_limit; word = read_word(in)) {
      if (word == spool::kDefinition) {
        messages.push_back(define(read_strings(in)));
      } else if (word == spool::kForwarded) {
        ++recording_.forwarded;
      } else if (word == spool::kFailed) {
        recording_.out_of_space = true;
      } else {
        builder_.add_send(messages.at(word - 1));
        recording_.reached_limit = builder_.so_far().sends.size() == max_sends_;
      }
    }
  }

  Recording finish(std::string_view description) && {
    if (!builder_.so_far().sends.empty()) recording_.trace = std::move(builder_).finish(description);
    return std::move(recording_);
  }

 private:
  std::uint32_t define(const std::vector<std::string>& strings) {
    const bool class_side = strings.at(0) == "+";
    const auto selector = builder_.add_selector(strings.at(1));
    auto cls = Trace::kNoClass;
    auto owner = Trace::kNoClass;
    for (auto index = strings.size() - 1; index >= 3; --index) {
      cls = find_class(strings[index], cls);
      if (strings[index] == strings[2]) owner = cls;
    }
    // A hidden class can answer without being among the ancestors.
    builder_.add_method({owner == Trace::kNoClass ? cls : owner, selector, class_side});
    return builder_.add_message(cls, selector, class_side);
  }

  // Two processes may use one name for classes with different ancestors. The second becomes "Name#2".
  std::uint32_t find_class(const std::string& name, std::uint32_t superclass) {
    const auto [entry, added] = classes_.try_emplace({name, superclass}, classes_.size());
    if (added) {
      auto unique = name;
      for (int copy = 2; builder_.add_class(unique) != entry->second; ++copy) {
        unique = fmt::format("{}#{}", name, copy);
      }
      if (superclass != Trace::kNoClass) builder_.set_superclass(entry->second, superclass);
    }
    return entry->second;
  }

  std::uint64_t max_sends_;
  TraceBuilder builder_;
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> classes_;
  Recording recording_;
};

}  // namespace

Recording read_spools(const std::filesystem::path& folder, std::uint64_t max_sends,
                      std::string_view description) try {
  const std::set<std::filesystem::path> files{std::filesystem::directory_iterator{folder}, {}};
  SpoolReader reader{max_sends};
  for (const auto& file : files) reader.read(file);
  return std::move(reader).finish(description);
} catch (const TraceFault& fault) {
  throw InputError{fmt::format("the recording cannot be kept: {}", fault.what())};
}

}  // namespace impel
