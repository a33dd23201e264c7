#pragma once

#include "android/NeuralNetworksExtensions.h"
#include "emulator/host/process.h"
#include "emulator/host/program_host.h"

// These helpers do what every function of the C API needs: checking pointers, taking the host's lock, and
// turning failures and exceptions into result codes.
namespace nnemu::c_api {

// Returns the status's code. Prints the reason if NNEMU_LOG asks for it, and for the first few invalid calls
// under `nnemu exec`.
[[gnu::cold]] int report_failure(const Status& status, const char* function) noexcept;
// Returns the code for the exception being handled. Call it only in a catch block.
[[gnu::cold]] int report_exception(const char* function) noexcept;

// Runs `work`, and returns the code of the Status that it returns. No exception escapes.
template <class Work>
int guarded_call(Work&& work, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    const Status status = work();
    return status.ok() ? ANEURALNETWORKS_NO_ERROR : report_failure(status, function);
  } catch (...) {
    return report_exception(function);
  }
}

[[gnu::cold]] Status unexpected_null();
[[gnu::cold]] Status session_has_ended();

inline Status require_non_null(const auto*... pointers) {
  return ((pointers != nullptr) && ...) ? Status() : unexpected_null();
}
// A list or a buffer may be null if it is empty.
inline Status require_non_null_unless_empty(const void* data, std::size_t length) {
  return length == 0 ? Status() : require_non_null(data);
}

// Runs `work` while holding the host's lock. Returns BAD_STATE if the host is retired, which means that the
// test that owned it has ended.
template <class Work>
Status with_lock(ProgramHost& host, Work&& work) {
  return host.retired() ? session_has_ended() : host.locked(work);
}

template <class Work>
Status with_current_host(Work&& work) {
  NNEMU_TRY_VALUE(host, process::current_host());
  return with_lock(*host, [&] { return work(*host); });
}

// Implements a whole call on a handle: checks that the handle is not null, and runs `work` under its host's
// lock.
template <class Handle, class Work>
int call_locked(Handle* handle, Work&& work, const char* function = __builtin_FUNCTION()) noexcept {
  return guarded_call([&] { return handle == nullptr ? unexpected_null() : with_lock(handle->host, work); },
                      function);
}

// Deletes a handle under its host's lock. A handle of a retired host is deliberately leaked, because that
// host must no longer be used.
template <class Handle>
void free_locked(Handle* handle, const char* function = __builtin_FUNCTION()) noexcept {
  if (handle == nullptr || handle->host.retired()) return;
  call_locked(
      handle,
      [handle] {
        delete handle;
        return Status();
      },
      function);
}

// Functions that create an object call this first, so that the result is null after any failure.
template <class Handle>
void clear_result(Handle** result) {
  if (result != nullptr) *result = nullptr;
}

}  // namespace nnemu::c_api
