#include "workloads/record/spool_reader.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/trace/builder.h"
#include "workloads/trace/limits.h"

namespace impel {
namespace {

constexpr std::size_t kSendsBetweenReports = 10'000'000;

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
  SpoolReader(std::uint64_t max_sends, const ReadingProgress& progress)
      : max_sends_{max_sends}, progress_{progress} {}

  // Reads a process's files in order, and returns how many there were.
  std::uint64_t read_process(const std::string& process) {
    std::vector<std::uint32_t> messages;
    const std::size_t before = sends();
    std::uint64_t files = 0;
    for (; std::ifstream in{fmt::format("{}.{}", process, files), std::ios::binary}; ++files) {
      read_file(in, messages);
    }
    if (sends() > before) ++recording_.processes;
    return files;
  }

  Recording finish(std::string_view description) && {
    if (sends() > 0) recording_.trace = std::move(builder_).finish(description);
    return std::move(recording_);
  }

 private:
  [[nodiscard]] std::size_t sends() const { return builder_.so_far().sends.size(); }

  void read_file(std::istream& in, std::vector<std::uint32_t>& messages) {
    for (auto word = read_word(in); word != spool::kEnd && !recording_.reached_limit; word = read_word(in)) {
      if (word == spool::kDefinition) {
        messages.push_back(define(read_strings(in)));
        continue;
      }
      builder_.add_send(messages.at(word - 1));
      recording_.reached_limit = sends() == max_sends_;
      if (sends() % kSendsBetweenReports == 0) progress_(sends());
    }
  }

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
  const ReadingProgress& progress_;
  TraceBuilder builder_;
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> classes_;
  Recording recording_;
};

// In the order in which they began to send. The program may have removed the folder.
std::set<std::filesystem::path> processes_in(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> processes;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator{folder, absent}) {
    if (file.path().extension() == ".0") processes.insert(folder / file.path().stem());
  }
  return processes;
}

std::string count_of_sends(std::uint64_t count) {
  return fmt::format("{} send{}", count, count == 1 ? "" : "s");
}

void add_program_gaps(const spool::ProgramEntry& entry, std::vector<std::string>& gaps) {
  const std::string_view name{entry.name.data(), strnlen(entry.name.data(), entry.name.size())};
  const std::string program = name.empty() ? "some programs" : in_quotes(name);
  if (entry.unrecorded > 0) {
    gaps.push_back(program +
                   ", which ran without the recorder: it is static or set-user-ID, or its environment lost "
                   "LD_PRELOAD or IMPEL_RECORD_FOLDER, or it may not read their files");
  }
  if (entry.on_other_runtime) {
    gaps.push_back(program +
                   ", which loaded libobjc2 itself, through a DT_RPATH or a changed LD_LIBRARY_PATH");
  }
}

void add_ledger(const spool::Ledger& ledger, Recording& recording) {
  recording.forwarded = ledger.forwarded;
  if (const std::uint64_t count = ledger.unwritten; count > 0) {
    const int error = ledger.unwritten_error;
    const bool needs_room = error == ENOSPC || error == EDQUOT;
    recording.spool_failed = true;
    recording.gaps.push_back(fmt::format("{}, for lack of a temporary file: {}{}", count_of_sends(count),
                                         std::strerror(error), needs_room ? "; set TMPDIR" : ""));
  }
  if (const std::uint64_t count = ledger.in_handlers; count > 0) {
    recording.gaps.push_back(count_of_sends(count) + " from signal handlers that interrupted another send");
  }
  for (const spool::ProgramEntry& entry : ledger.programs) add_program_gaps(entry, recording.gaps);
  add_program_gaps(ledger.other_programs, recording.gaps);
}

}  // namespace

Recording read_spools(const SpoolFolder& folder, std::uint64_t max_sends, std::string_view description,
                      const ReadingProgress& progress) try {
  folder.ledger().limit = 0;
  const std::uint64_t files_made = folder.ledger().files;
  std::uint64_t files_read = 0;
  SpoolReader reader{max_sends, progress};
  for (const auto& process : processes_in(folder.path())) files_read += reader.read_process(process);
  Recording recording = std::move(reader).finish(description);
  add_ledger(folder.ledger(), recording);
  if (files_read < files_made) {
    recording.spool_failed = true;
    recording.gaps.push_back(
        fmt::format("the sends in {} of its {} temporary files, which were removed or cannot be read",
                    files_made - files_read, files_made));
  }
  return recording;
} catch (const TraceFault& fault) {
  throw InputError{fmt::format("the recording cannot be kept: {}", fault.what())};
}

}  // namespace impel
