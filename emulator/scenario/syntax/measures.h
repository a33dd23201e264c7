#pragma once

#include "emulator/base/distribution.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/value_schema.h"

// The syntaxes of numbers with units. Their ranges are limited, so that no single cost comes close to
// overflowing virtual time.
namespace nnemu::reader {

struct Interval {
  static Duration read(const Node& node);
  static Form form();
};

struct PositiveInterval : Interval {
  static Duration read(const Node& node);
};

// A point in virtual time, written as the time since the start of the run.
struct Moment : Interval {
  static Time read(const Node& node) { return Time(Interval::read(node)); }
};

// Either a fixed duration or a distribution of durations.
struct VaryingInterval {
  static void read_into(const Node& node, Distribution& distribution);
  static Form form();
};

struct Size {
  static Bytes read(const Node& node);
  static Form form();
};

struct Bandwidth {
  static ByteRate read(const Node& node);
  static Form form();
};

struct Speed {
  static WorkRate read(const Node& node);
  static Form form();
};

struct Wattage {
  static Power read(const Node& node);
  static Form form();
};

// A comparison such as "> 4". A plain number means equality, and true and false mean 1 and 0.
struct NumberBound {
  static Bound read(const Node& node);
  static Form form();
};

struct SizeBound : NumberBound {
  static Bound read(const Node& node);
};

// Reads a bound on a duration. A plain duration is an upper limit, so `p99: 30ms` means at most 30 ms.
Bound read_interval_bound(const Node& node);
// Reads a bound on a count. A percentage is taken of `whole`.
Bound read_count_bound(const Node& node, std::uint64_t whole);

}  // namespace nnemu::reader
