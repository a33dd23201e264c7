#pragma once

#include <optional>

#include "emulator/base/distribution.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/phone_spec.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/value_schema.h"

// The syntaxes of numbers with units. Their ranges are limited, so that no single cost comes close to
// overflowing virtual time.
namespace nnemu::reader {

struct DurationSyntax {
  static Duration read(const Node& node);
  static ValueSchema schema();
};

struct PositiveDuration : DurationSyntax {
  static Duration read(const Node& node);
};

// A point in virtual time, written as the time since the start of the run.
struct TimeSyntax : DurationSyntax {
  static Time read(const Node& node) { return Time(DurationSyntax::read(node)); }
};

// Either a fixed duration or a distribution of durations.
struct VaryingDuration {
  static void read_into(const Node& node, Distribution& distribution);
  static ValueSchema schema();
};

// A number of events per second, such as 30fps.
struct RateSyntax {
  static ValueSchema schema();
};
// Returns nothing unless the node is a number with the unit of a rate.
std::optional<double> read_rate_if_any(const Node& node);

struct Size {
  static Bytes read(const Node& node);
  static ValueSchema schema();
};

struct Bandwidth {
  static ByteRate read(const Node& node);
  static ValueSchema schema();
};

struct Speed {
  static WorkRate read(const Node& node);
  static ValueSchema schema();
};

struct Wattage {
  static Power read(const Node& node);
  static ValueSchema schema();
};

// Reads an energy in J or Wh, or a charge in mAh, which it converts at a phone battery's nominal voltage.
struct BatteryCapacity {
  static Energy read(const Node& node);
  static ValueSchema schema();
};

// Reads degrees Celsius.
struct Temperature {
  static double read(const Node& node);
  static ValueSchema schema();
};

// Reads degrees for each watt.
struct ThermalResistance {
  static double read(const Node& node);
  static ValueSchema schema();
};

// A comparison such as "> 4". A plain number means equality, and true and false mean 1 and 0.
struct NumberBound {
  static Bound read(const Node& node);
  static ValueSchema schema();
};

struct SizeBound : NumberBound {
  static Bound read(const Node& node);
};

// Reads a bound on a duration. By default a plain duration is an upper limit, so `p99: 30ms` means at most 30
// ms.
Bound read_duration_bound(const Node& node, Comparison if_bare = Comparison::kLessOrEqual);
// Reads a bound on a rate, whose unit may be left out. A plain rate is a lower limit.
Bound read_rate_bound(const Node& node);
// These two read a plain figure as an upper limit. The limits are in joules and in percent.
Bound read_energy_bound(const Node& node);
Bound read_percentage_bound(const Node& node);
// Reads a bound on a count. A percentage is taken of `whole`.
Bound read_count_bound(const Node& node, std::uint64_t whole);

}  // namespace nnemu::reader
