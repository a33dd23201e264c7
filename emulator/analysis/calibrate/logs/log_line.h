#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace nnemu::calibrate {

// One line of a text log, without the prefix that logcat, Android Studio or TFLite's logger put before it.
class LogLine {
 public:
  explicit LogLine(std::string_view line);

  std::string_view text() const { return text_; }
  bool has(std::string_view part) const { return text_.find(part) != std::string_view::npos; }

  // These use the first occurrence of `label`, and return nothing or empty text if there is none.
  std::string_view after(std::string_view label) const;
  std::string_view between(std::string_view label, std::string_view end) const;
  std::string_view word_before(std::string_view label) const;
  std::optional<double> number_after(std::string_view label) const;
  std::optional<std::size_t> count_after(std::string_view label) const;
  std::optional<std::size_t> count_before(std::string_view label) const;

 private:
  std::string_view text_;
};

// These read the number at the start of the text. It must not be negative, or absurdly large.
std::optional<double> leading_number(std::string_view text);
std::optional<std::size_t> leading_count(std::string_view text);

// Returns the non-empty parts between any of the separators. They point into `text`.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators);

}  // namespace nnemu::calibrate
