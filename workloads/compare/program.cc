#include "workloads/compare/program.h"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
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
  std::vector<std::string> texts{program.command.begin() + 1, program.command.end()};
  if (program.prepare) texts.push_back(*program.prepare);
  return texts;
}

constexpr char kShellSeparators[] = " \t\r\n\"'`;|&<>()";

// An argument, and each value inside it, as in --key=VALUE, -pVALUE and user:VALUE@host. In a script, a word
// of letters alone is taken for a value only after a flag, or no message of the script's would survive.
std::vector<std::string> possible_secrets(const std::string& text) {
  std::vector<std::string> found{text};
  const std::vector<std::string> words = split_at(text, kShellSeparators);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool follows_flag = word != words.begin() && word[-1].starts_with('-');
    if (words.size() > 1 && !follows_flag && boost::all(*word, boost::is_alpha())) continue;
    found.push_back(*word);
    std::ranges::move(split_at(*word, "=:@,"), std::back_inserter(found));
    if (word->starts_with('-') && word->size() > 2) found.push_back(word->substr(2));
  }
  return found;
}

}  // namespace

Program Program::as_shown() const {
  Program shown = *this;
  if (shows_arguments) return shown;
  shown.command.resize(1);
  shown.prepare.reset();
  return shown;
}

std::string Program::as_shown(std::string printed) const {
  constexpr std::size_t kShortestSecret = 3;
  if (shows_arguments) return printed;
  std::vector<std::string> secrets;
  for (const std::string& text : texts_given_to(*this))
    std::ranges::move(possible_secrets(text), std::back_inserter(secrets));
  std::ranges::sort(secrets, std::greater{}, &std::string::size);
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestSecret) boost::replace_all(printed, secret, "***");
  }
  return printed;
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
