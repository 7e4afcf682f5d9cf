#include "workloads/compare/program.h"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

namespace impel {
namespace {

std::vector<std::string> split_at(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(separators));
  std::erase(parts, "");
  return parts;
}

std::vector<std::string> texts_given_to(const Program& program) {
  std::vector<std::string> texts{program.command.begin() + 1, program.command.end()};
  if (program.prepare) texts.push_back(*program.prepare);
  return texts;
}

constexpr char kShellSeparators[] = " \t\r\n\"'`;|&<>()";

}  // namespace

Program Program::as_shown() const {
  Program shown = *this;
  if (shows_arguments) return shown;
  shown.command.resize(1);
  shown.prepare.reset();
  return shown;
}

std::vector<std::string> Program::words() const {
  std::vector<std::string> all;
  for (const std::string& text : texts_given_to(*this)) {
    all.push_back(text);
    for (const std::string& word : split_at(text, kShellSeparators)) {
      if (word != text) all.push_back(word);
      if (const std::size_t equals = word.find('='); equals != word.npos)
        all.push_back(word.substr(equals + 1));
    }
  }
  return all;
}

}  // namespace impel
