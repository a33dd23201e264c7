#pragma once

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

// A reason to trust one device's part of a latency less than a fit to measurements.
struct Caveat {
  enum class Kind {
    kGuessed,       // The device's speed rests on a guess.
    kUnlikeFitted,  // The model is unlike those that the device was fitted to.
    kUnknownError,  // The device has no `accuracy`, so the range leaves out its error.
  };
  Kind kind = Kind::kGuessed;
  std::string device;
  std::string detail;  // For kUnlikeFitted, this says how the model differs.
  bool operator==(const Caveat&) const = default;
};
Names<Caveat::Kind> names_of(Caveat::Kind);

// Returns, for example, "3.10 ms to 6.52 ms".
std::string to_string(const Estimate& estimate);
// Returns, for example, "the speed of gpu is a guess".
std::string describe(const Caveat& caveat);

}  // namespace nnemu
