#pragma once

#include <stdexcept>

namespace nnemu {

// Reports a bug in nnemu. It is an exception so that the C library can report it without aborting its host.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace nnemu

// Checks an invariant, in release builds too. Never use it on anything that a user or a driver controls.
#define NNEMU_ASSERT(condition) \
  ((condition) ? void() : ::nnemu::assertion_failed(#condition, __FILE__, __LINE__))
