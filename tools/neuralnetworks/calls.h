#pragma once

#include "android/NeuralNetworksExtensions.h"
#include "tools/neuralnetworks/process.h"

// What every function of the library does around its own work.
namespace nnemu::c_api {

// Prints the reason if NNEMU_LOG asks for it, and for the first few misuses under `nnemu exec`.
[[gnu::cold]] int refuse(const Status& status, const char* function) noexcept;
// For use in a catch block.
[[gnu::cold]] int refuse_for_exception(const char* function) noexcept;

// Gives the code for the Status that `work` returns, and lets no exception out.
template <class Work>
int answer(Work&& work, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    const Status status = work();
    return status.ok() ? ANEURALNETWORKS_NO_ERROR : refuse(status, function);
  } catch (...) {
    return refuse_for_exception(function);
  }
}

[[gnu::cold]] Status unexpected_null();
[[gnu::cold]] Status session_has_ended();

inline Status require(const auto*... pointers) {
  return ((pointers != nullptr) && ...) ? Status() : unexpected_null();
}
// A list or a buffer may be null if it is empty.
inline Status require_unless_empty(const void* data, std::size_t length) {
  return length == 0 ? Status() : require(data);
}

// Runs `work` with the session's world to itself.
template <class Work>
Status inside(Session& session, Work&& work) {
  return session.retired() ? session_has_ended() : session.locked(work);
}

template <class Work>
Status inside_current_session(Work&& work) {
  NNEMU_TRY_VALUE(session, current_session());
  return inside(*session, [&] { return work(*session); });
}

// The whole of a call on a handle that must not be null.
template <class Handle, class Work>
int answer_inside(Handle* handle, Work&& work, const char* function = __builtin_FUNCTION()) noexcept {
  return answer([&] { return handle == nullptr ? unexpected_null() : inside(handle->session, work); },
                function);
}

template <class Handle>
void free_inside(Handle* handle, const char* function = __builtin_FUNCTION()) noexcept {
  if (handle == nullptr || handle->session.retired()) return;
  answer_inside(
      handle,
      [handle] {
        delete handle;
        return Status();
      },
      function);
}

// Creators write null first, so that it is there on any failure.
template <class Handle>
void clear(Handle** result) {
  if (result != nullptr) *result = nullptr;
}

}  // namespace nnemu::c_api
