#pragma once

#include "emulator/base/distribution.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/form.h"

// The syntaxes of numbers with units. Their ranges keep any one cost far below the end of virtual time.
namespace nnemu::reader {

struct Interval {
  static Duration read(const Node& node);
  static Form form();
};

struct PositiveInterval : Interval {
  static Duration read(const Node& node);
};

// A moment, as the time since the run began.
struct Moment : Interval {
  static Time read(const Node& node) { return Time(Interval::read(node)); }
};

// An interval or a distribution of them.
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

// "> 4", or a plain number for equality. True and false are 1 and 0.
struct NumberBound {
  static Bound read(const Node& node);
  static Form form();
};

struct SizeBound : NumberBound {
  static Bound read(const Node& node);
};

// A bare time is a budget: nobody who writes `p99: 30ms` asks for exactly that.
Bound read_interval_bound(const Node& node);
// A percentage is that share of `whole`.
Bound read_count_bound(const Node& node, std::uint64_t whole);

}  // namespace nnemu::reader
