#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Functions that validate and compare text from the user, and display it safely.
namespace nnemu {

bool is_utf8(std::string_view text);

// Returns the text with control characters and invalid UTF-8 escaped, so that it cannot disturb a terminal or
// XML.
std::string printable(std::string_view text);
// Returns the text for use in a message: escaped, truncated if it is long, and in single quotes.
std::string in_quotes(std::string_view text);
// Returns the text for use in a printed command: escaped, and quoted if a shell would otherwise interpret it.
std::string shell_word(std::string_view text);
// Returns the number of terminal columns that printable text occupies.
std::size_t display_width(std::string_view text);

std::string to_lower(std::string_view text);  // Changes ASCII letters only.

// Joins the words as "a, b, c". A long list is truncated.
std::string listing(std::span<const std::string_view> words);
// Returns the known word that is most similar to `word`, or nothing if none is similar.
std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> known);
// Returns a remedy for an unknown word. It suggests a similar known word if there is one, and otherwise lists
// them all.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

}  // namespace nnemu
