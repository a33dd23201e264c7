#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "runtime/core/format.h"

// These exceptions are the ways in which reading, analysing or lowering a model can fail. The code that walks
// the graph catches these and adds which node it was.
namespace nnemu::source {

// The model contradicts itself. This ends as an InputError.
class InvalidModel : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The model may be valid, but it exceeds a limit of budget.h. This ends as an InputError.
class TooLarge : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The node is valid, but nnemu cannot compute its values. It can still be placed and timed.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An operator asked for values that are not known until the model runs, so it is lowered at that time.
class NeedsRunTimeValues : public Unsupported {
 public:
  NeedsRunTimeValues() : Unsupported("a parameter is not known until run time") {}
};

// A node's int64 arithmetic may not fit the 32 bits in which NNAPI would carry it. The whole graph is then
// lowered again, with true int64.
class NeedsInt64 : public std::runtime_error {
 public:
  NeedsInt64() : std::runtime_error("its int64 values do not fit 32 bits") {}
};

template <class... Args>
[[noreturn]] void invalid(fmt::format_string<Args...> format, Args&&... args) {
  throw InvalidModel(fmt::vformat(format_text(format), fmt::make_format_args(args...)));
}

template <class... Args>
[[noreturn]] void too_large(fmt::format_string<Args...> format, Args&&... args) {
  throw TooLarge(fmt::vformat(format_text(format), fmt::make_format_args(args...)));
}

template <class... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> format, Args&&... args) {
  throw Unsupported(fmt::vformat(format_text(format), fmt::make_format_args(args...)));
}

// Call this in a handler. It turns the errors above into an InputError about the file, and lets others pass.
// `invalid_remedy` replaces the advice for an InvalidModel, which is otherwise to get the file again.
[[noreturn]] void rethrow_as_input_error(const std::string& file, const std::string& invalid_remedy = {});

}  // namespace nnemu::source
