#include "tools/neuralnetworks/calls.h"

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "emulator/host/environment.h"
#include "emulator/host/notice.h"

namespace nnemu::c_api {
namespace {

constexpr std::uint64_t kMaxRefusalsShown = 10;
std::atomic<std::uint64_t> refusals = 0;

// These blame the call itself. No report holds them, and clients print the bare code at best.
bool is_refusal(ResultCode code) {
  return code == ResultCode::kBadData || code == ResultCode::kBadState ||
         code == ResultCode::kUnexpectedNull || code == ResultCode::kUnmappable;
}

// Takes no memory, which may be what has run out.
void print_error(const char* function, ResultCode code, std::string_view reason) noexcept {
  const std::string_view name = name_of(code);
  std::fprintf(stderr, "nnemu: %s: %.*s: %.*s\n", function, static_cast<int>(name.size()), name.data(),
               static_cast<int>(reason.size()), reason.data());
}

int logged(const char* function, ResultCode code, std::string_view reason) noexcept {
  if (const char* setting = std::getenv(environment::kLog); setting != nullptr && *setting != '\0') {
    if (std::string_view(setting) != "0") print_error(function, code, reason);
  } else if (is_refusal(code) && std::getenv(environment::kJournal) != nullptr) {
    const std::uint64_t earlier = refusals++;
    if (earlier < kMaxRefusalsShown) print_error(function, code, reason);
    if (earlier == kMaxRefusalsShown) print_notice("more calls are refused; NNEMU_LOG=1 shows them all");
  }
  return static_cast<int>(code);
}

}  // namespace

int refuse(const Status& status, const char* function) noexcept {
  return logged(function, status.code(), status.message());
}

int refuse_for_exception(const char* function) noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return logged(function, ResultCode::kOutOfMemory, "the process has run out of memory");
  } catch (const std::exception& error) {
    print_exception(error);
    return logged(function, ResultCode::kOpFailed, error.what());
  } catch (...) {
    return logged(function, ResultCode::kOpFailed, "something other than a std::exception was thrown");
  }
}

Status unexpected_null() { return {ResultCode::kUnexpectedNull, "a pointer that must not be null is null"}; }
Status session_has_ended() { return bad_state("the object belongs to a test that has ended"); }

}  // namespace nnemu::c_api
