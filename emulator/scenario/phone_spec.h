#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/core/names.h"
#include "runtime/core/time.h"

// These types hold what a scenario says about the phone as a whole, and about how far its numbers can be
// trusted. Each field is named after its YAML key.
namespace nnemu {

// Says where a number comes from. kGiven is for a number that its file does not mark.
enum class Basis { kFitted, kPublished, kGuessed, kGiven };
Names<Basis> names_of(Basis);

// One number of a device or a phone.
struct Figure {
  std::string value;  // The value as it was written.
  Basis basis = Basis::kGiven;
  std::string note;  // The source of a published number, or the reason for a guess.
};
// The keys are dotted paths, such as "latency.dispatch".
using Figures = std::map<std::string, Figure, std::less<>>;

// Returns true if `path` is `prefix` itself or a key below it.
bool is_under(std::string_view path, std::string_view prefix);

// The phone's one temperature. It approaches `ambient` plus `resistance` times the total power.
struct Thermal {
  // Above this temperature, computing takes `slowdown` times as long and draws `power` times the power.
  struct Throttle {
    double above = 0;
    double slowdown = 1;
    double power = 1;
  };
  // Temperatures are in degrees Celsius, and the resistance is in degrees for each watt.
  double ambient = 25;
  std::optional<double> start;  // If absent, the phone starts at the ambient temperature.
  double resistance = 0;
  Duration time_constant{};
  std::vector<Throttle> throttle;  // The entries are sorted by ascending `above`.
};

struct Energy {
  double joules = 0;
};

struct PhoneSpec {
  std::string name;  // It is empty if the scenario has no `phone`.
  std::string description;
  Power base_power;  // The draw of everything but the devices, such as the screen.
  std::optional<Energy> battery;
  std::optional<Thermal> thermal;
  std::optional<ByteRate> memory_bandwidth;  // The steps that run at the same time share this.
  Figures figures;
};

}  // namespace nnemu
