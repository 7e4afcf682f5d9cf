#include "workloads/compare/program.h"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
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
  std::vector<std::string> texts;
  for (const Program& each : program.each_build()) {
    texts.insert(texts.end(), each.command.begin() + 1, each.command.end());
    if (each.prepare) texts.push_back(*each.prepare);
  }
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

Program Program::of_build(const std::optional<std::string>& build) const {
  Program one = *this;
  if (!build) return one;
  for (std::string& word : one.command) boost::replace_all(word, kBuildMark, *build);
  if (one.prepare) boost::replace_all(*one.prepare, kBuildMark, *build);
  return one;
}

std::vector<Program> Program::each_build() const {
  std::vector<Program> all;
  for (const std::string& build : builds) all.push_back(of_build(build));
  return all.empty() ? std::vector{*this} : all;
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
