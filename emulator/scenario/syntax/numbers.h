#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/value_schema.h"

// Parses numbers in the ways that people write them: 1000, 1e3, 1_000, +1000 or 0x3e8, with or without
// quotes.
namespace nnemu::reader {

// Returns the text without leading and trailing spaces, including no-break spaces.
std::string_view trimmed(std::string_view text);

// If the text starts with a finite number, removes the number from the text and returns it.
std::optional<double> take_number(std::string_view& text);
// Parses the whole text as a number, which may also be .inf, -.inf or .nan.
std::optional<double> parse_number(std::string_view text);

// Throws an InputError that says the value "must be <wanted>". If the text has a comma between digits, advice
// about commas replaces `remedy`.
[[noreturn]] void fail_number(const Node& node, std::string_view wanted, std::string remedy);

double read_number(const Node& node, double least, double most);
std::uint64_t read_integer(const Node& node, std::uint64_t least, std::uint64_t most);

inline constexpr std::uint64_t kMaxCount = 1'000'000'000'000;

template <std::uint64_t kLeast, std::uint64_t kMost = kMaxCount>
struct Integer {
  static std::uint64_t read(const Node& node) { return read_integer(node, kLeast, kMost); }
  static ValueSchema schema() {
    return number_schema(ValueSchema::Type::kInteger, kLeast, static_cast<double>(kMost));
  }
};

template <std::int64_t kLeast, std::int64_t kMost>
struct Number {
  static double read(const Node& node) { return read_number(node, kLeast, kMost); }
  static ValueSchema schema() { return number_schema(ValueSchema::Type::kNumber, kLeast, kMost); }
};

// A number from 0 to 1, or a percentage.
struct Fraction {
  static double read(const Node& node);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
