#pragma once

#include <fmt/core.h>

#include <stdexcept>

// The ways in which an operator is refused. Whoever knows which operator it is catches the first two.
namespace nnemu::tflite {

// The file contradicts itself. This ends as an InputError.
class Malformed : public std::runtime_error {
 public:
  Malformed(fmt::string_view format, fmt::format_args args)
      : std::runtime_error(fmt::vformat(format, args)) {}
};

// The operator is sound, but NNAPI cannot express it. It stays in the graph as a foreign operation.
class NoLowering : public std::runtime_error {
 public:
  NoLowering(fmt::string_view format, fmt::format_args args)
      : std::runtime_error(fmt::vformat(format, args)) {}
};

// The file may be sound, but it is past a limit of budget.h. This ends the import as an InputError.
class TooLarge : public std::runtime_error {
 public:
  TooLarge(fmt::string_view format, fmt::format_args args) : std::runtime_error(fmt::vformat(format, args)) {}
};

template <class... Args>
[[noreturn]] void malformed(fmt::format_string<Args...> format, Args&&... args) {
  throw Malformed(format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void no_lowering(fmt::format_string<Args...> format, Args&&... args) {
  throw NoLowering(format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void too_large(fmt::format_string<Args...> format, Args&&... args) {
  throw TooLarge(format, fmt::make_format_args(args...));
}

}  // namespace nnemu::tflite
