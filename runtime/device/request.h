#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/time.h"
#include "runtime/model/model.h"

// The requests that the runtime sends to drivers.
namespace nnemu {

// The values of Preference and Priority match the C API.
enum class Preference : std::int32_t { kLowPower = 0, kFastSingleAnswer = 1, kSustainedSpeed = 2 };
enum class Priority : std::int32_t { kLow = 90, kMedium = 100, kHigh = 110 };
Names<Preference> names_of(Preference);
Names<Priority> names_of(Priority);

enum class Direction { kInput, kOutput };
Names<Direction> names_of(Direction);

// Identifies a client of the runtime: a stream of a scenario, or one compilation of a program.
enum class ClientIndex : std::uint32_t { kNobody = 0xffffffff };

// Identifies the client and the execution that a call belongs to. Only reports use it.
struct Origin {
  ClientIndex client = ClientIndex::kNobody;
  std::uint64_t execution = 0;  // It counts from 1. It is 0 for a call that belongs to no execution.
};

struct ExtensionAttribute {
  std::string extension;
  std::uint16_t code = 0;
  std::vector<std::byte> value;
};

using CacheToken = std::array<std::uint8_t, 32>;

// The paths of existing cache files, which only the driver reads and writes. Without caching, the lists are
// empty and the token is all zeros.
struct CacheFiles {
  std::vector<std::string> model;
  std::vector<std::string> data;
  CacheToken token{};
};

struct PrepareRequest {
  SharedModel model;  // A real driver does not receive the model when it prepares from cache.
  Preference preference = Preference::kFastSingleAnswer;
  Priority priority = Priority::kMedium;
  Deadline deadline;
  CacheFiles cache;
  std::span<const ExtensionAttribute> attributes;
  Origin origin;
  // The step's position in plan order, for reports only. It is empty for a step that a fallback prepares.
  std::optional<std::uint32_t> plan_position;
};

// Identifies a buffer that a driver owns.
enum class BufferToken : std::uint32_t { kNone = 0 };

// A hash of a buffer's bytes. A device can reuse its earlier results if the inputs' hashes repeat.
enum class ContentHash : std::uint64_t { kUnknown = 0 };

struct Argument {
  // It is null if the argument is omitted or driver-owned. Inputs must not be written.
  std::byte* data = nullptr;
  std::size_t length = 0;
  // The number of spare bytes that the buffer has after the first `length`.
  std::size_t padding = 0;
  // It holds what is known of the shape. It is null only if the argument is omitted.
  const Dimensions* dimensions = nullptr;
  BufferToken buffer = BufferToken::kNone;
  // If this is not null, whoever writes the buffer must also update or clear the hash.
  ContentHash* hash = nullptr;

  bool omitted() const { return dimensions == nullptr; }
};

inline constexpr Duration kDefaultLoopTimeout = std::chrono::seconds(2);
inline constexpr Duration kMaximumLoopTimeout = std::chrono::seconds(15);
// The minimum time of a WHILE iteration. It makes an endless loop reach its timeout within a few million
// iterations, even on devices that take no time.
inline constexpr Duration kMinLoopIterationTime = std::chrono::microseconds(1);

struct ExecuteRequest {
  std::span<const Argument> inputs;
  std::span<const Argument> outputs;
  Deadline deadline;
  Duration loop_timeout = kDefaultLoopTimeout;
  bool measure_timing = false;
  bool timing_only = false;  // It is set if nobody will read the outputs.
  std::span<const ExtensionAttribute> attributes;
  Origin origin;
};

inline bool uses_driver_memory(const ExecuteRequest& request) {
  for (const Argument& input : request.inputs) {
    if (input.buffer != BufferToken::kNone) return true;
  }
  for (const Argument& output : request.outputs) {
    if (output.buffer != BufferToken::kNone) return true;
  }
  return false;
}

}  // namespace nnemu
