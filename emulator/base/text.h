#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Users' text: checking it, comparing it, and showing it safely.
namespace nnemu {

bool is_utf8(std::string_view text);

// With control characters and broken UTF-8 written as escapes, so that it cannot disturb a terminal or XML.
std::string printable(std::string_view text);
// For messages: printable, cut short if it is long, and in single quotes.
std::string in_quotes(std::string_view text);
// For a command that is shown: printable, and quoted if a shell would otherwise act on it.
std::string shell_word(std::string_view text);
// The columns that printable text takes on a terminal.
std::size_t display_width(std::string_view text);

std::string to_lower(std::string_view text);  // ASCII letters only.

// "a, b, c". A long list is cut short.
std::string listing(std::span<const std::string_view> words);
// Nothing if none is close.
std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> known);
// A remedy for an unknown word: the nearest known one if it is close, or else the choices.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

}  // namespace nnemu
