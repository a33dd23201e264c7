#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/time.h"
#include "runtime/model/model.h"

// What the runtime asks of drivers.
namespace nnemu {

// The values of these two are the C API's.
enum class Preference : std::int32_t { kLowPower = 0, kFastSingleAnswer = 1, kSustainedSpeed = 2 };
enum class Priority : std::int32_t { kLow = 90, kMedium = 100, kHigh = 110 };
Names<Preference> names_of(Preference);
Names<Priority> names_of(Priority);

enum class Direction { kInput, kOutput };
Names<Direction> names_of(Direction);

// Whoever asked: a stream of a scenario, or one compilation of a program.
enum class ClientIndex : std::uint32_t { kNobody = 0xffffffff };

// Says whose work a call is, for reports alone.
struct Origin {
  ClientIndex client = ClientIndex::kNobody;
  std::uint64_t execution = 0;  // From 1; 0 for a call that belongs to no execution.
};

struct ExtensionAttribute {
  std::string extension;
  std::uint16_t code = 0;
  std::vector<std::byte> value;
};

using CacheToken = std::array<std::uint8_t, 32>;

// Files that exist, for the driver alone to read and write. Without caching: none, and a token of 0.
struct CacheFiles {
  std::vector<std::string> model;
  std::vector<std::string> data;
  CacheToken token{};
};

struct PrepareRequest {
  SharedModel model;  // A real driver does not get it when preparing from cache.
  Preference preference = Preference::kFastSingleAnswer;
  Priority priority = Priority::kMedium;
  Deadline deadline;
  CacheFiles cache;
  std::span<const ExtensionAttribute> attributes;
  Origin origin;
};

// Names memory that a driver owns.
enum class BufferToken : std::uint32_t { kNone = 0 };

// A fingerprint of a buffer's bytes. A device that has seen the inputs' stamps before need not compute again.
enum class ContentHash : std::uint64_t { kUnknown = 0 };

struct Argument {
  std::byte* data = nullptr;  // Null if omitted or driver-owned. Inputs are only read.
  std::size_t length = 0;
  std::size_t padding = 0;
  const Dimensions* dimensions = nullptr;  // All that is known of the shape. Null only if omitted.
  BufferToken buffer = BufferToken::kNone;
  ContentHash* hash = nullptr;  // If set, whoever writes the buffer must also set or clear this.

  bool omitted() const { return dimensions == nullptr; }
};

inline constexpr Duration kDefaultLoopTimeout = std::chrono::seconds(2);
inline constexpr Duration kMaximumLoopTimeout = std::chrono::seconds(15);
// No round is free, so that an endless loop runs into its timeout, and does so in millions of rounds at most.
inline constexpr Duration kMinLoopIterationTime = std::chrono::microseconds(1);

struct ExecuteRequest {
  std::span<const Argument> inputs;
  std::span<const Argument> outputs;
  Deadline deadline;
  Duration loop_timeout = kDefaultLoopTimeout;
  bool measure_timing = false;
  bool timing_only = false;  // Nobody will read the outputs.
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
