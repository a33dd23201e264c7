#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "runtime/core/assert.h"
#include "runtime/core/format.h"
#include "runtime/core/names.h"

namespace nnemu {

// The result codes that NNAPI returns to an application. The values match the C API.
enum class ResultCode : std::int32_t {
  kNoError = 0,
  kOutOfMemory = 1,
  kIncomplete = 2,
  kUnexpectedNull = 3,
  kBadData = 4,
  kOpFailed = 5,
  kBadState = 6,
  kUnmappable = 7,
  kOutputInsufficientSize = 8,
  kUnavailableDevice = 9,
  kMissedDeadlineTransient = 10,
  kMissedDeadlinePersistent = 11,
  kResourceExhaustedTransient = 12,
  kResourceExhaustedPersistent = 13,
  kDeadObject = 14,
};
Names<ResultCode> names_of(ResultCode);

// A result code with an error message. A successful Status allocates nothing.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(ResultCode code, std::string message);

  bool ok() const { return code_ == ResultCode::kNoError; }
  ResultCode code() const { return code_; }
  std::string_view message() const { return message_ ? *message_ : std::string_view(); }

  // Returns the same failure with its message changed to "context: message".
  Status within(std::string_view context) const;

 private:
  ResultCode code_ = ResultCode::kNoError;
  std::shared_ptr<const std::string> message_;
};

[[gnu::cold]] Status formatted_failure(ResultCode code, fmt::string_view format, fmt::format_args args);

template <class... Args>
Status failure(ResultCode code, fmt::format_string<Args...> format, Args&&... args) {
  return formatted_failure(code, format_text(format), fmt::make_format_args(args...));
}

template <class... Args>
Status bad_data(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_failure(ResultCode::kBadData, format_text(format), fmt::make_format_args(args...));
}

template <class... Args>
Status bad_state(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_failure(ResultCode::kBadState, format_text(format), fmt::make_format_args(args...));
}

template <class... Args>
Status op_failed(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_failure(ResultCode::kOpFailed, format_text(format), fmt::make_format_args(args...));
}

// Holds either a value or a failure. Reading the value of a failed Result throws InternalError.
template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T>
    requires(std::is_convertible_v<U, T>)
  Result(U&& value) : value_(std::forward<U>(value)) {}  // NOLINT(bugprone-forwarding-reference-overload)
  Result(Status status) : status_(std::move(status)) { NNEMU_ASSERT(!status_.ok()); }

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }

  T& operator*() & { return *checked(this); }
  const T& operator*() const& { return *checked(this); }
  T operator*() && { return std::move(*checked(this)); }
  T* operator->() { return checked(this); }
  const T* operator->() const { return checked(this); }

 private:
  static auto* checked(auto* self) {
    if (!self->value_) throw InternalError("unchecked failure: " + std::string(self->status_.message()));
    return &*self->value_;
  }

  Status status_;
  std::optional<T> value_;
};

inline Status status_of(Status status) { return status; }

template <class T>
Status status_of(const Result<T>& result) {
  return result.status();
}

}  // namespace nnemu

// Returns from the calling function if a Status or a Result is a failure.
#define NNEMU_TRY(...)                                                                    \
  do {                                                                                    \
    if (const auto& tried = (__VA_ARGS__); !tried.ok()) return ::nnemu::status_of(tried); \
  } while (false)

// Declares `name` as the value of a Result, or returns from the calling function if it is a failure.
#define NNEMU_TRY_VALUE(name, ...)        \
  auto name##_or_failure = (__VA_ARGS__); \
  NNEMU_TRY(name##_or_failure);           \
  auto& name = *name##_or_failure /* NOLINT(bugprone-macro-parentheses) */
