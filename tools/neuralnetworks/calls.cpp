#include "tools/neuralnetworks/calls.h"

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "emulator/host/environment.h"

namespace nnemu::c_api {
namespace {

constexpr std::uint64_t kMaxInvalidCallsShown = 10;
std::atomic<std::uint64_t> invalid_calls = 0;

// Returns true for the codes which mean that the call itself was invalid. Reports do not include these
// errors, and programs print only the bare code at best, so `nnemu exec` prints their reasons.
bool is_invalid_call(ResultCode code) {
  return code == ResultCode::kBadData || code == ResultCode::kBadState ||
         code == ResultCode::kUnexpectedNull || code == ResultCode::kUnmappable;
}

// This does not allocate, because the error may be that memory has run out.
void print_error(const char* function, ResultCode code, std::string_view reason) noexcept {
  const std::string_view name = name_of(code);
  std::fprintf(stderr, "nnemu: %s: %.*s: %.*s\n", function, static_cast<int>(name.size()), name.data(),
               static_cast<int>(reason.size()), reason.data());
}

int log_and_return(const char* function, ResultCode code, std::string_view reason) noexcept {
  if (const char* setting = std::getenv(environment::kLog); setting != nullptr && *setting != '\0') {
    if (std::string_view(setting) != "0") print_error(function, code, reason);
    // The journal's variable is set when the program runs under `nnemu exec`.
  } else if (is_invalid_call(code) && std::getenv(environment::kJournal) != nullptr) {
    const std::uint64_t earlier = invalid_calls++;
    if (earlier < kMaxInvalidCallsShown) print_error(function, code, reason);
    if (earlier == kMaxInvalidCallsShown)
      print_notice("more calls were rejected; NNEMU_LOG=1 shows them all");
  }
  return static_cast<int>(code);
}

}  // namespace

int report_failure(const Status& status, const char* function) noexcept {
  return log_and_return(function, status.code(), status.message());
}

int report_exception(const char* function) noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return log_and_return(function, ResultCode::kOutOfMemory, "the process has run out of memory");
  } catch (const std::exception& error) {
    print_exception(error);
    return log_and_return(function, ResultCode::kOpFailed, error.what());
  } catch (...) {
    return log_and_return(function, ResultCode::kOpFailed,
                          "something other than a std::exception was thrown");
  }
}

Status unexpected_null() { return {ResultCode::kUnexpectedNull, "a pointer that must not be null is null"}; }
Status session_has_ended() { return bad_state("the object belongs to a test that has ended"); }

}  // namespace nnemu::c_api
