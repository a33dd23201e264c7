#include "emulator/analysis/calibrate/logs/log_line.h"

#include <algorithm>
#include <charconv>
#include <system_error>

#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::calibrate {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kLongestPrefix = 200;
constexpr double kLargestNumber = 1e15;

bool is_all_digits(std::string_view word) { return word.find_first_not_of("0123456789") == kNowhere; }

// Every prefix has a letter for the priority, which is its first word unless it starts with a time:
//
//   I/tflite  ( 123): text
//   05-31 10:31:13.006   123   123 I tflite  : text
//   2024-05-31 10:31:13.006   123-123   tflite   com.example   I  text
std::string_view without_logcat_prefix(std::string_view line) {
  constexpr std::string_view kPriorities = "VDIWEF";
  const std::vector<std::string_view> words = words_of(line.substr(0, kLongestPrefix), " \t");
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    if (kPriorities.find(word[0]) != kNowhere && (word.size() == 1 || word[1] == '/')) {
      const std::string_view rest = line.substr(static_cast<std::size_t>(word.data() - line.data()) + 1);
      const bool tag_follows = word.size() > 1 || at == 0 || is_all_digits(words[at - 1]);
      const std::size_t colon = rest.find(':');
      return tag_follows && colon != kNowhere ? rest.substr(colon + 1) : rest;
    }
    if (!leading_count(words[0])) break;
  }
  return line;
}

}  // namespace

LogLine::LogLine(std::string_view line) : text_(reader::trimmed(without_logcat_prefix(line))) {
  for (const std::string_view severity : {"VERBOSE:", "INFO:", "WARNING:", "WARN:", "ERROR:"}) {
    if (text_.starts_with(severity)) text_ = reader::trimmed(text_.substr(severity.size()));
  }
}

std::string_view LogLine::after(std::string_view label) const {
  const std::size_t at = text_.find(label);
  return at == kNowhere ? std::string_view() : reader::trimmed(text_.substr(at + label.size()));
}

std::string_view LogLine::between(std::string_view label, std::string_view end) const {
  const std::string_view rest = after(label);
  return rest.substr(0, rest.find(end));
}

std::string_view LogLine::word_before(std::string_view label) const {
  if (!has(label)) return {};
  const std::string_view head = reader::trimmed(text_.substr(0, text_.find(label)));
  return head.substr(head.find_last_of(" \t") + 1);
}

std::optional<double> LogLine::number_after(std::string_view label) const {
  return leading_number(after(label));
}

std::optional<std::size_t> LogLine::count_after(std::string_view label) const {
  return leading_count(after(label));
}

std::optional<std::size_t> LogLine::count_before(std::string_view label) const {
  return leading_count(word_before(label));
}

std::optional<double> leading_number(std::string_view text) {
  double number = 0;
  const bool is_number = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_number && number >= 0 && number <= kLargestNumber ? std::optional(number) : std::nullopt;
}

std::optional<std::size_t> leading_count(std::string_view text) {
  const std::optional<double> number = leading_number(text);
  return number ? std::optional(static_cast<std::size_t>(*number)) : std::nullopt;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(separators); start != kNowhere;) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

}  // namespace nnemu::calibrate
