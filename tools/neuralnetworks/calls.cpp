#include "tools/neuralnetworks/calls.h"

#include <cstdio>
#include <cstdlib>
#include <new>

#include "emulator/client/environment.h"
#include "emulator/client/notice.h"

namespace nnemu::c_api {
namespace {

int logged(const char* function, ResultCode code, std::string_view reason) noexcept {
  const char* setting = std::getenv(environment::kLog);
  if (setting != nullptr && *setting != '\0' && std::string_view(setting) != "0") {
    const std::string_view name = name_of(code);
    std::fprintf(stderr, "nnemu: %s: %.*s: %.*s\n", function, static_cast<int>(name.size()), name.data(),
                 static_cast<int>(reason.size()), reason.data());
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
