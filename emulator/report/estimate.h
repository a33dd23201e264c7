#pragma once

#include <optional>
#include <string>

#include "runtime/core/names.h"
#include "runtime/core/time.h"

// Says how far a real phone's latency may be from a simulated one.
namespace nnemu {

// The real latency should lie in this range 80% of the time.
struct Estimate {
  Duration low{};
  Duration high{};
};

// A reason to trust a part of a latency less than a fit to measurements.
struct Caveat {
  enum class Kind {
    kGuessed,        // The device's speed rests on a guess.
    kUnlikeFitted,   // The model is unlike those that the device was fitted to.
    kUnknownError,   // The device has no `accuracy`, so the range leaves out its error.
    kEstimatedWork,  // A node's work depends on the values of an input. This kind names no device.
  };
  Kind kind = Kind::kGuessed;
  std::string device;
  // For kUnlikeFitted, this says how the model differs. For kEstimatedWork, it names the operator.
  std::string detail;
  bool operator==(const Caveat&) const = default;
};
Names<Caveat::Kind> names_of(Caveat::Kind);

// Says how far the figures of one run may be off, for comparing them with those of another.
struct ErrorMargin {
  ErrorMargin() = default;
  // `median` is the latency that the estimate is for, and `mean_compute` is the time spent computing.
  ErrorMargin(const std::optional<Estimate>& estimate, Duration median, Duration mean_compute);

  // A real figure should lie between these two multiples of the simulated one.
  double low = 1;
  double high = 1;
  // Runs that compute for the same time do the same work on the same devices, so they share their error.
  Duration compute{};
};

// Returns true if the first figure is lower than the second by more than their errors could explain.
bool is_clearly_lower(double first, const ErrorMargin& of_first, double second, const ErrorMargin& of_second);

// Returns, for example, "3.10 ms to 6.52 ms".
std::string to_string(const Estimate& estimate);
// Returns, for example, "the speed of gpu is a guess".
std::string describe(const Caveat& caveat);

}  // namespace nnemu
